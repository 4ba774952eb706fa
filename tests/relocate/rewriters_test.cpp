#include "relocate/fixture.hpp"

namespace envpack::test {
namespace {

/// What a relocated script prints in a root with a space, with that root written as ROOT.
std::string output_in_new_root(const std::string& body, const std::string& command = R"("$1")") {
  const Scratch scratch;
  const fs::path root = scratch / "new root";
  fs::create_directories(root / ".envpack");
  write_file(root / "bin/x-config", relocated("#!/bin/sh\n" + body, {"bin/x-config", true}), 0755);
  return replace_all(shell(command, {(root / "bin/x-config").string()}), root.string(), "ROOT");
}

}  // namespace

TEST(Rewriters, PlainTextGetsTheAnchorAndARecordOfIt) {
  const relocate::Rewrite rewrite = relocate::relocate_file(
      "a /opt/env/x /opt/env2 /opt/env", {"etc/a.conf"}, relocation_from("/opt/env"));
  EXPECT_EQ(apply_patches("a /opt/env/x /opt/env2 /opt/env", rewrite.patches),
            "a /proc/self/fd/900/x /opt/env2 /proc/self/fd/900");
  EXPECT_THAT(rewrite.anchors, ElementsAre(archive::AnchorSpan{0, 49, 0, {{2, 17}, {32, 17}}}));
}

TEST(Rewriters, AFileAsItsPackageShippedItIsLeftAlone) {
  EXPECT_EQ(relocated("/opt/env/x", {.path = "a.txt", .is_original = [] { return true; }}),
            "/opt/env/x");
}

TEST(Rewriters, PkgConfigAndPathFilesBecomeRelative) {
  EXPECT_EQ(relocated("prefix=/opt/env\n", {"lib/pkgconfig/z.pc"}), "prefix=${pcfiledir}/../..\n");
  EXPECT_EQ(relocated("/opt/env/src\r\nimport a; a.go('/opt/env')\n",
                      {"lib/python3.11/site-packages/a.pth"}),
            "../../../src\r\nimport a; a.go('/proc/self/fd/900')\n");
}

TEST(Rewriters, AShellScriptFindsItsRootUnderEveryKindOfQuoting) {
  EXPECT_EQ(output_in_new_root(R"sh(# it's in /opt/env
printf '[%s]\n' /opt/env/a "/opt/env/b" '/opt/env/$c' "$(echo '/opt/env/d')" "`echo /opt/env/e`" ${U:-/opt/env}
cat <<END
it's /opt/env/f
END
)sh"),
            "[ROOT/a]\n[ROOT/b]\n[ROOT/$c]\n[ROOT/d]\n[ROOT/e]\n[ROOT]\nit's ROOT/f\n");
}

TEST(Rewriters, WhereAShellExpandsNothingTheAnchorStands) {
  EXPECT_EQ(output_in_new_root("cat <<'END'\n/opt/env/a\nEND\n"), "/proc/self/fd/900/a\n");
  EXPECT_EQ(output_in_new_root("echo \"$(case a in a) echo /opt/env/a;; esac)\"\n"),
            "/proc/self/fd/900/a\n");
}

TEST(Rewriters, ASourcedScriptFindsItsRootInBashAndFallsBackInDash) {
  EXPECT_EQ(output_in_new_root("echo /opt/env/a\n", R"(. "$1")"), "ROOT/a\n");
  EXPECT_EQ(output_in_new_root("echo /opt/env/a\n", R"(dash -euc '. "$1"' dash "$1")"),
            "/proc/self/fd/900/a\n");
}

TEST(Rewriters, AScriptThatIsAlsoTclGetsNoShellCode) {
  EXPECT_EQ(relocated("#!/bin/sh\n#\\\nexec /opt/env/bin/tclsh \"$0\"\n", {"bin/a", true}),
            "#!/bin/sh\n#\\\nexec /proc/self/fd/900/bin/tclsh \"$0\"\n");
}

TEST(Rewriters, AnActivationScriptUsesCondaPrefix) {
  EXPECT_EQ(relocated("export A=/opt/env/a\n", {"etc/conda/activate.d/a.sh"}),
            "export A=\"${CONDA_PREFIX}\"/a\n");
}

TEST(TextProperty, ALargeTextGivesTheSameResultAsAWholeOne) {
  std::mt19937 random(3);
  const relocate::Relocation relocation = relocation_from("/opt/env");
  for (int round = 0; round < 12; ++round) {
    std::string text(2'200'000, ' ');
    text.replace((1 << 20) - static_cast<std::size_t>(round), 10, "/opt/env/a");
    for (int count = 0; count < 50; ++count)
      text.replace(random() % 2'000'000, 9, count % 2 ? "/opt/env " : "/opt/env2");
    const relocate::Rewrite whole = relocate::relocate_file(text, {"a.txt"}, relocation);
    const relocate::FileTraits traits{"a.txt"};
    const auto large = *relocate::LargeText::scan(reader_of(text), text.size(), traits, relocation);
    std::string streamed;
    for (std::uint64_t at = 0; at < large.size(); at += 300'000)
      large.append(at, std::min(at + 300'000, large.size()), streamed);
    ASSERT_THAT(whole.patches, SizeIs(26));
    ASSERT_TRUE(streamed == apply_patches(text, whole.patches) &&
                large.notes.anchors == whole.anchors);
    ASSERT_TRUE(replace_all(apply_patches(text, whole.patches), kAnchor, "/opt/env") == text);
  }
}

}  // namespace envpack::test
