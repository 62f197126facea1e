// Every address here is of a server that the test itself starts on loopback.

#include <atomic>
#include <cstdlib>
#include <thread>

#include <gmock/gmock.h>
#include <httplib.h>

#include "numerus/cohort/resources.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

namespace numerus::app {
namespace {

using namespace cohort;

namespace fs = std::filesystem;
using testing::HasSubstr;

// Of "abc", from FIPS 180 and RFC 1321.
constexpr const char* sha256_of_abc =
    "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
constexpr const char* md5_of_abc = "md5:900150983cd24fb0d6963f7d28e17f72";

class ResourcesTest : public testing::Test {
 protected:
  ResourcesTest() {
    setenv("no_proxy", "*", 1);
    setenv("NUMERUS_CACHE", cache.c_str(), 1);
    setenv("TEMPLATEFLOW_HOME", (folder / "templateflow").c_str(), 1);
    setenv("FSLDIR", (folder / "fsl").c_str(), 1);
  }

  test::ScratchFolder folder;
  fs::path cache = folder / "cache";
};

class FetchTest : public ResourcesTest {
 protected:
  FetchTest() {
    server.Get("/files/.*", [this](const auto&, httplib::Response& response) {
      ++requests;
      response.set_content(content, "application/octet-stream");
    });
    server.Get("/moved/.*", [](const auto&, auto& response) { response.set_redirect("/files/a"); });
    address = "http://127.0.0.1:" + std::to_string(server.bind_to_any_port("127.0.0.1"));
    listener = std::jthread([this] { server.listen_after_bind(); });
    while (!server.is_running()) std::this_thread::yield();
  }
  ~FetchTest() override { server.stop(); }

  [[nodiscard]] Resource resource(const std::string& path, const char* checksum) const {
    return {.file = "tpl-x/a.nii.gz", .url = address + path, .checksum = checksum};
  }

  httplib::Server server;
  std::string address;
  std::string content = "abc";
  std::atomic<int> requests = 0;
  std::jthread listener;
};

TEST_F(FetchTest, DownloadsOnceAndMendsADamagedCopy) {
  EXPECT_TRUE(fetch(resource("/moved/a.nii.gz", sha256_of_abc), cache));
  EXPECT_EQ(test::file_text(cache / "tpl-x/a.nii.gz"), "abc");
  EXPECT_FALSE(fetch(resource("/files/a.nii.gz", md5_of_abc), cache));
  EXPECT_EQ(requests, 1);

  folder.write("cache/tpl-x/a.nii.gz", "ab");
  EXPECT_TRUE(fetch(resource("/absent/a.nii.gz", md5_of_abc), cache, address + "/files"));
  EXPECT_EQ(test::file_text(cache / "tpl-x/a.nii.gz"), "abc");
}

TEST_F(FetchTest, SavesNothingButTheRightFile) {
  EXPECT_REFUSED(fetch(resource("/absent/a.nii.gz", md5_of_abc), cache), "404");
  content = "<html>Please log in</html>";
  EXPECT_REFUSED(fetch(resource("/files/a.nii.gz", sha256_of_abc), cache), "its checksum is");

  const test::Outcome outcome =
      test::run_numerus({"fmri", "fetch", "--mirror", address + "/files"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("/files/shen_2mm_268_parcellation.nii.gz: its checksum"));
  EXPECT_FALSE(fs::exists(cache));
}

TEST_F(FetchTest, TheShenAtlasIsThenFoundByName) {
  SKIP_WITHOUT_REAL_DATA();
  content = test::file_text(test::real_data() / "atlases/shen_2mm_268_parcellation.nii.gz");
  const test::Outcome outcome =
      test::run_numerus({"fmri", "fetch", "shen268", "--mirror", address + "/files"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(test::file_text(find_atlas("Shen268")) == content);
}

TEST_F(ResourcesTest, AnAtlasComesAsTemplateFlowsCopyInTheScansSpace) {
  const auto copy_in = [&](const std::string& folders, const std::string& start) {
    return folder.write(
        "templateflow/" + folders + "/" + start + "_res-02_atlas-HOCPA_desc-th25_dseg.nii.gz", "x");
  };
  const fs::path own = copy_in("tpl-MNI152NLin6Asym", "tpl-MNI152NLin6Asym");
  EXPECT_REFUSED(find_atlas("harvard-oxford", "MNI152NLin2009cAsym"),
                 "numerus fmri fetch harvard-oxford");
  EXPECT_EQ(find_atlas("harvard-oxford", "MNIInfant+1"), own);
  const fs::path infant = copy_in("tpl-MNIInfant/cohort-1", "tpl-MNIInfant_cohort-1");
  EXPECT_EQ(find_atlas("harvard-oxford", "MNIInfant+1"), infant);
}

TEST_F(ResourcesTest, AreFoundInTheCacheThenTemplateFlowThenFsl) {
  EXPECT_REFUSED(find_atlas("shen268"), "numerus fmri fetch shen268");
  EXPECT_REFUSED(find_atlas("shen286"), "one of: shen268");
  const fs::path own = folder.write("mine.nii", "x");
  EXPECT_EQ(find_atlas(own), own);

  const std::string name =
      "tpl-MNI152NLin6Asym/tpl-MNI152NLin6Asym_res-02_atlas-HOCPA_desc-th25_dseg.nii.gz";
  const fs::path in_fsl = folder.write(
      "fsl/data/atlases/HarvardOxford/HarvardOxford-cort-maxprob-thr25-2mm.nii.gz", "x");
  folder.write("templateflow/" + name, "");
  EXPECT_EQ(find_atlas("harvard-oxford"), in_fsl);
  const fs::path in_templateflow = folder.write("templateflow/" + name, "x");
  EXPECT_EQ(find_atlas("harvard-oxford"), in_templateflow);
  const fs::path in_cache = folder.write("cache/" + name, "x");
  EXPECT_EQ(find_atlas("harvard-oxford"), in_cache);
}

}  // namespace
}  // namespace numerus::app
