#pragma once

#include <mutex>

#include <hdf5.h>
#include <armadillo>

// What the reader and the writer of ITK's transform files share.
namespace numerus::imaging {

/// Its own inverse.
inline const arma::mat44 ras_from_lps = arma::diagmat(arma::vec4{-1, -1, 1, 1});

/// Not every build of HDF5 is safe to call from two threads.
inline std::mutex hdf5_mutex;

/// An HDF5 identifier that is closed with the object. Negative if it could not be opened.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  [[nodiscard]] hid_t id() const { return id_; }

 private:
  hid_t id_;
};

}  // namespace numerus::imaging
