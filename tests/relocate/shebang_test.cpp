#include "relocate/shebang.hpp"

#include "relocate/fixture.hpp"

namespace envpack::test {
namespace {

const relocate::FileTraits kProgram{"bin/tool", true};

std::string launch_line(const std::string& command) {
  return "\f#/ 2>/dev/null;_self=$(command -p readlink -f -- \"$0\");exec \"${_self%/*/*}\"/" +
         command + " \"$0\" \"$@\"\n";
}

/// Runs a relocated script, through a link, in an environment whose interpreter is the host's.
std::string output_of_script(const std::string& script, const std::string& name,
                             const std::string& host) {
  const Scratch scratch;
  make_link(scratch / "a b/bin" / name, host);
  write_file(scratch / "a b/bin/tool", relocated(script, kProgram), 0755);
  make_link(scratch / "link", "a b/bin/tool");
  return shell(R"(PATH= "$1" 'one two')", {(scratch / "link").string()});
}

}  // namespace

TEST(Shebang, EveryWayOfNamingTheEnvironmentsPythonGivesOneHeader) {
  for (const std::string first : {
           "#!/opt/env/bin/python3.11\n",
           "#! /opt/env/bin/python3.11 \r\n",
           "#!\"/opt/env/bin/python3.11\"\n",
           "#!/usr/bin/env python3.11\n",
           "#!/usr/bin/env /opt/env/bin/python3.11\n",
           "#!/bin/sh\n'''exec' /opt/env/bin/python3.11 \"$0\" \"$@\"\n' '''\n",
           "#!/bin/sh\n'''exec' \"/opt/env/bin/python3.11\" \"$0\" \"$@\" #'''\n",
           R"sh(#!/bin/sh
'''exec' "$(dirname -- "$(realpath -- "$0")")"/'python3.11' "$0" "$@"
' '''
)sh",
       }) {
    EXPECT_EQ(relocated(first + "pass\n", kProgram),
              "#!/bin/sh\n" + launch_line("bin/python3.11") + "pass\n")
        << first;
  }
}

TEST(Shebang, KeepsFlagsAsTextAndTheCodingLineSecond) {
  EXPECT_EQ(relocated("#!/opt/env/bin/python -E $(x)\n# coding: latin-1\npass\n", kProgram),
            "#!/bin/sh\n# coding: latin-1\n" + launch_line("bin/python -E '$(x)'") + "pass\n");
}

TEST(Shebang, ReadsAPrefixWithASpace) {
  EXPECT_EQ(relocated("#!/my env/a/bin/python -s\n", kProgram, relocation_from("/my env/a")),
            "#!/bin/sh\n" + launch_line("bin/python -s"));
}

TEST(Shebang, LeavesTheNodesOwnInterpreters) {
  for (const std::string script :
       {"#!/bin/bash\n", "#!/usr/bin/python3\n", "#!/usr/bin/env ruby\n"}) {
    EXPECT_EQ(relocated(script, kProgram), script);
  }
  EXPECT_EQ(relocated("#!/usr/bin/env python\n", {"lib/module.py"}), "#!/usr/bin/env python\n");
}

TEST(Shebang, RepairsThatOfAnOlderEnvironmentIfItCan) {
  const auto findings = [](std::string_view script) {
    return codes_of(
        relocate::relocate_file(script, kProgram, relocation_from("/opt/env")).findings);
  };
  EXPECT_EQ(relocated("#!/old/env/bin/python3.8\n", kProgram),
            "#!/bin/sh\n" + launch_line("bin/python"));
  EXPECT_THAT(findings("#!/old/env/bin/python3.8\n"), ElementsAre(Code::shebang_repaired));
  EXPECT_THAT(findings("#!/old/env/bin/python2.7\n"), ElementsAre(Code::outside_shebang));
  EXPECT_THAT(findings("#!/opt/env/bin/gone\n"), ElementsAre(Code::outside_shebang));
  EXPECT_EQ(relocated("#!/opt/env/bin/gone\n", kProgram), "#!/opt/env/bin/gone\n");
}

TEST(Shebang, AKnownDestinationIsWrittenPlainly) {
  relocate::Relocation relocation = relocation_from("/opt/env");
  relocation.mode = relocate::Relocation::Mode::ordinary;
  relocation.replacement = "/srv/py";
  EXPECT_EQ(relocated("#!/opt/env/bin/python -E\n", kProgram, relocation),
            "#!/srv/py/bin/python -E\n");
}

TEST(Shebang, PerlRunsWithItsFlags) {
  EXPECT_EQ(output_of_script("#!/opt/env/bin/perl -w\nprint \"$^W $ARGV[0]\";\n", "perl",
                             "/usr/bin/perl"),
            "1 one two");
}

TEST(Shebang, AnyOtherInterpreterRunsAndSeesOnlyOneExtraLine) {
  EXPECT_EQ(
      output_of_script("#!/opt/env/bin/lua -u\necho $LINENO $1 ${-//[^u]}\n", "lua", "/bin/bash"),
      "2 one two u\n");
}

}  // namespace envpack::test
