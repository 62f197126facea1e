#include <array>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <sstream>
#include <stdexcept>

#include <curl/curl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include "numerus/cohort/resources.hpp"
#include "numerus/core/error.hpp"
#include "numerus/core/version.hpp"
#include "numerus/store/file_lock.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::cohort {

namespace fs = std::filesystem;

namespace {

/// Far above any resource, so that a wrong address cannot fill the memory.
constexpr std::size_t max_download_bytes = std::size_t{64} << 20;
constexpr long patience_seconds = 30;

/// The checksum of `bytes` by the same method as `like`, in its form "METHOD:HEX".
std::string checksum(std::string_view bytes, const std::string& like) {
  const std::string method = like.substr(0, like.find(':'));
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  const EVP_MD* algorithm = EVP_get_digestbyname(method.c_str());
  if (algorithm == nullptr ||
      EVP_Digest(bytes.data(), bytes.size(), digest.data(), &size, algorithm, nullptr) != 1) {
    throw std::runtime_error("OpenSSL here cannot compute " + method);
  }
  return fmt::format("{}:{:02x}", method, fmt::join(digest.begin(), digest.begin() + size, ""));
}

std::size_t append_bytes(char* data, std::size_t /*size*/, std::size_t count, void* destination) {
  std::string& bytes = *static_cast<std::string*>(destination);
  if (bytes.size() + count > max_download_bytes) return 0;
  bytes.append(data, count);
  return count;
}

/// libcurl knows only where its own distribution keeps certificates, and a package runs on others.
void trust_local_certificates(CURL* curl) {
  const std::array<const char*, 4> bundles = {
      std::getenv("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt",
      "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"};
  for (const char* bundle : bundles) {
    std::error_code unreadable;
    if (bundle == nullptr || !fs::exists(bundle, unreadable)) continue;
    curl_easy_setopt(curl, CURLOPT_CAINFO, bundle);
    return;
  }
}

std::string download(const std::string& url) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(),
                                                                 curl_easy_cleanup);
  if (!curl) throw std::runtime_error("libcurl cannot start");
  std::string bytes;
  std::array<char, CURL_ERROR_SIZE> message{};
  const std::string agent = fmt::format("numerus/{}", version());
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_USERAGENT, agent.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl.get(), CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl.get(), CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_CONNECTTIMEOUT, patience_seconds);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_TIME, patience_seconds);
  curl_easy_setopt(curl.get(), CURLOPT_ERRORBUFFER, message.data());
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, append_bytes);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &bytes);
  trust_local_certificates(curl.get());
  const CURLcode status = curl_easy_perform(curl.get());
  if (status == CURLE_OK) return bytes;
  throw InputError(
      {.file = url,
       .cause =
           status == CURLE_WRITE_ERROR
               ? fmt::format("it is over {} MB, so it is not the file", max_download_bytes >> 20)
               : fmt::format("the download failed ({})", message.data()),
       .remedy = "Try again, use [[mirror]], or get the file by other means and pass its path."});
}

/// Without inflating, since the checksum is of the file as stored.
std::string stored_bytes(const fs::path& file) {
  return (std::ostringstream() << std::ifstream(file, std::ios::binary).rdbuf()).str();
}

}  // namespace

bool fetch(const Resource& resource, const fs::path& cache, const std::string& mirror) {
  const fs::path file = cache / resource.file;
  if (checksum(stored_bytes(file), resource.checksum) == resource.checksum) return false;

  std::string url = resource.url;
  std::string bytes;
  if (!mirror.empty()) {
    // A mirror is one folder of files, or has TemplateFlow's folders.
    const std::string folder = mirror + (mirror.ends_with('/') ? "" : "/");
    url = folder + url.substr(url.rfind('/') + 1);
    try {
      bytes = download(url);
    } catch (const InputError&) {
      if (!resource.file.has_parent_path()) throw;
      url = folder + resource.file.string();
    }
  }
  if (bytes.empty()) bytes = download(url);
  if (const std::string found = checksum(bytes, resource.checksum); found != resource.checksum) {
    throw InputError(
        {.file = url,
         .cause = fmt::format("its checksum is {}, not {}", found, resource.checksum),
         .remedy = "Nothing was saved. The server may have sent a login or license page, or the "
                   "file may have changed; get it by other means and pass its path."});
  }
  // The bytes are gzip already, and write_file would pack a name that ends in .gz again.
  const fs::path checked = file.parent_path() / ".checked";
  fs::create_directories(file.parent_path());
  const FileLock lock(cache / ".lock");
  tables::write_file(checked, bytes);
  fs::rename(checked, file);
  return true;
}

}  // namespace numerus::cohort
