#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "support/files.hpp"

namespace numerus::test {

/// Would run in a page, a spreadsheet or a shell, or leave a folder. None holds a tab.
inline const std::vector<std::string> hostile_labels = {"<script>x</script>", "=1+1", "a b'; x",
                                                        "../../x", "@x]]>&"};

/// Checks every page, figure and table in `out`, and that nothing else appeared in its parent.
inline void expect_labels_stay_text(const std::filesystem::path& out) {
  std::string all;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(out.parent_path())) {
    SCOPED_TRACE(entry.path());
    EXPECT_TRUE(entry.path().string().starts_with(out.string()));
    EXPECT_EQ(entry.path().filename().string().find_first_of("<>=;' "), std::string::npos);
    if (!entry.is_regular_file()) continue;
    const std::string text = "\n" + file_text(entry);
    const std::filesystem::path kind = entry.path().extension();
    if (kind == ".html" || kind == ".svg") {
      EXPECT_FALSE(text.find("<script>x") != text.npos || text.find("]]>&") != text.npos);
    } else if (kind == ".tsv") {
      for (const char* start : {"\n=", "\t=", "\"=", "\n@", "\t@", "\"@"})
        EXPECT_EQ(text.find(start), text.npos) << start;
    }
    all += text;
  }
  EXPECT_NE(all.find("&#60;script&#62;x"), all.npos) << "no label reached a page";
  EXPECT_NE(all.find("'=1+1"), all.npos) << "no label reached a table";
}

}  // namespace numerus::test
