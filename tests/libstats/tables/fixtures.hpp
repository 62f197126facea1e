#pragma once

#include <string>

#include "support/files.hpp"

namespace numerus::test {

/// A file that fixtures/make_fixtures.py wrote. A MAT variable may follow the name.
inline std::string table_fixture(const std::string& name) {
  return source_folder() / "tests/libstats/tables/fixtures" / name;
}

}  // namespace numerus::test
