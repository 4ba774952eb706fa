// Every command that unpacks a stranger's archive keeps to its own directory.
#include <fcntl.h>
#include <array>
#include <map>

#include "archive/manifest.hpp"
#include "base/text.hpp"
#include "envpack/pack.hpp"
#include "envpack/submit.hpp"
#include "envpack/unpack.hpp"
#include "support/test_archive.hpp"

namespace envpack::test {

class Confinement : public Test {
 protected:
  static constexpr std::string_view kSecret = "a private text of this machine";

  void SetUp() override {
    ASSERT_LT(scratch_.path().size(), 100U) << "a link's target would be cut";
    // So deep that an unpacker which followed every ".." would still be in the scratch directory.
    for (int level = 0; level < 24; ++level) home_ /= "d";
    outside_ = (home_ / "outside").string();
    write_file(outside_ + "/secret", kSecret);
    temporary_.emplace("TMPDIR", home_.string());
    cache_.emplace("XDG_CACHE_HOME", home_.string());
  }

  /// A sound environment, then entries whose few names make them meet each other's links.
  TestArchive random_archive(unsigned seed) const {
    std::mt19937 random(seed);
    const auto any_of = [&](const std::vector<std::string>& all) {
      return all[random() % all.size()];
    };
    const auto place = [&] {
      return random() % 3 != 0 ? any_of({"a", "b", "a/b", "a/secret", "b/secret", "./a/new"})
                               : any_of({"../../outside/secret", "a/../../../new", "a/outside/new",
                                         outside_ + "/secret", outside_ + "/new", "b//", "."});
    };
    const auto target = [&] {
      return any_of({outside_, outside_ + "/secret", outside_ + "/new", "../../outside", "../..",
                     "..", ".", "a", "b", "a/..", "b/secret"});
    };
    TestArchive archive = TestArchive::python().file("conda-meta/history", "");
    std::string records = "_prefix_records = [\n";
    for (int count = 0; count < 4; ++count)
      records += fmt::format("('{}', 'private', 'text'),\n", place());
    archive = archive.file("bin/conda-unpack", records + "]\n");
    for (auto count = 1 + random() % 5; count > 0; --count) {
      const Kind kind = std::array{Kind::symlink, Kind::symlink, Kind::file, Kind::hard_link,
                                   Kind::directory}[random() % 5];
      const std::string content = kind == Kind::symlink     ? target()
                                  : kind == Kind::hard_link ? place()
                                                            : "";
      archive = archive.add({place(), content, 0700, kind});
    }
    return archive;
  }

  std::map<std::string, std::string> snapshot() const {
    std::map<std::string, std::string> state;
    for (const auto& entry : fs::recursive_directory_iterator(scratch_.path())) {
      const fs::path& path = entry.path();
      std::string& facts = state[path.string()] = fmt::format("{:o}", mode_of(path));
      if (is_file(path)) facts += fmt::format(" {} {}", fs::hard_link_count(path), read_file(path));
    }
    return state;
  }

  /// `command` may create only `destination`, and says whether it went the whole way.
  void expect_confined(const fs::path& destination, const std::function<bool()>& command) {
    constexpr unsigned kSeeds = 150;
    unsigned accepted = 0;
    for (unsigned seed = 0; seed < kSeeds; ++seed) {
      const TestArchive archive = random_archive(seed);
      write_file(archive_, seed % 4 == 0 ? archive.zip() : archive.tar_gz());
      const auto before = snapshot();
      error_of([&] { accepted += command() ? 1 : 0; });
      fs::remove_all(destination);
      ASSERT_EQ(snapshot(), before) << "seed " << seed;
    }
    EXPECT_THAT(accepted, AllOf(Gt(kSeeds / 20), Lt(kSeeds)));
  }

  /// The bytes of the plain tar that repair makes.
  std::string repaired() const {
    pack({.prefix = archive_, .output = home_ / "out.tar", .force = true});
    return read_file(home_ / "out.tar");
  }

  /// A whole installation of Python, whose program patchelf can work on.
  static TestArchive installation() {
    return TestArchive::python().file("bin/python", read_file("/bin/true"), 0755);
  }

  Scratch scratch_;
  fs::path home_ = scratch_.path();
  fs::path archive_ = scratch_ / "env.tar.gz";
  std::string outside_;
  std::optional<ScopedVariable> temporary_;
  std::optional<ScopedVariable> cache_;
  Progress silent_;
};

TEST_F(Confinement, HoldsForUnpack) {
  expect_confined(home_ / "out", [&] {
    return unpack({archive_, home_ / "out"}, silent_).entries > 0;
  });
}

TEST_F(Confinement, HoldsForUnpackWithFixPrefix) {
  expect_confined(home_ / "out", [&] {
    return unpack({archive_, home_ / "out", true}, silent_).entries > 0;
  });
}

TEST_F(Confinement, HoldsForRepair) {
  expect_confined(home_ / "out.tar", [&] {
    EXPECT_FALSE(contains(repaired(), "text of this machine"));
    return true;
  });
}

TEST_F(Confinement, HoldsForATrial) {
  expect_confined(home_ / "out", [&] {
    const auto codes = codes_of(validate({archive_, "env", {}, false, true}).findings);
    return std::ranges::count(codes, Code::run_failed) > 0;
  });
}

TEST_F(Confinement, HoldsForTheSubmitCache) {
  expect_confined(home_ / "envpack", [&] { return is_folder(unpack_to_cache(archive_, silent_)); });
}

TEST_F(Confinement, FixPrefixDoesNotWriteItsNoteThroughALinkToAPipe) {
  const std::string pipe = outside_ + "/pipe";
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  const File listener = File::open(pipe);
  write_file(archive_,
             TestArchive::python()
                 .file(".envpack/manifest.json", archive::format_manifest({.anchor = 900}))
                 .link(".envpack/anchors", "../other/anchors")
                 .file("other/anchors", "")
                 .link("other/roots", pipe)
                 .with_digests()
                 .tar());
  EXPECT_THAT(error_of([&] {
                unpack({archive_, home_ / "out", true}, silent_);
              }),
              HasSubstr("other/roots: File exists"));
  char byte = 0;
  EXPECT_EQ(listener.read(&byte, 1), 0U);
}

TEST_F(Confinement, RepairReadsNoMetadataOrPackageFileThroughALink) {
  write_file(outside_ + "/a.json", fmt::format(R"({{"name": "{0}", "A": "{0}"}})", kSecret));
  write_file(outside_ + "/share/data", kSecret);
  const TestArchive conda =
      TestArchive::python().file("conda-meta/a-1-0.json", R"({"files": ["share/data"]})");
  for (const auto& [path, target] : std::map<std::string, std::string>{
           {"share/data", "/share/data"},
           {"share", "/share"},
           {"etc/conda/env_vars.d/a.json", "/a.json"},
           {"etc/conda/activate.d/a.sh", "/secret"},
           {"lib/python3.11/site-packages/easy-install.pth", "/secret"},
           {".envpack/manifest.json", "/a.json"}}) {
    write_file(archive_, conda.link(path, outside_ + target).tar());
    EXPECT_FALSE(contains(repaired(), kSecret)) << path;
  }
  for (const std::string path : {"conda-meta/history", "conda-meta/b-1-0.json", "pyvenv.cfg"}) {
    write_file(archive_, conda.link(path, outside_ + "/a.json").tar());
    EXPECT_THAT(error_of([&] { repaired(); }),
                EndsWith(path + " is a link that leaves the archive"));
  }
}

TEST_F(Confinement, RepairBundlesNoDataThroughALink) {
  write_file(archive_, installation().link("lib/tcl8.6", outside_).tar());
  EXPECT_FALSE(contains(repaired(), kSecret));
}

TEST_F(Confinement, RepairBorrowsNothingThroughALinkInABaseThatTheArchiveBrings) {
  const TestArchive venv = installation()
                               .under("base")
                               .file("pyvenv.cfg", "home = /\ninclude-system-site-packages = no")
                               .directory("lib/python3.11/site-packages")
                               .link("bin/python", "../base/bin/python");
  write_file(archive_,
             venv.file("base/conda-meta/a-1-0.json", R"({"files": ["bin/python", "share/data"]})")
                 .link("base/share/data", outside_ + "/secret")
                 .tar());
  EXPECT_FALSE(contains(repaired(), kSecret));
  write_file(archive_, venv.link("base/include/python3.11", outside_).tar());
  EXPECT_THAT(error_of([&] { repaired(); }), HasSubstr("has a link that leaves the archive"));
}

}  // namespace envpack::test
