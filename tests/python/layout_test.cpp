#include "python/layout.hpp"

#include "support/scratch.hpp"

namespace envpack::test {
namespace {

/// Each item is a file's path, or "PATH>TARGET" for a link.
python::Layout layout_of(std::initializer_list<std::string> items) {
  Tree tree;
  for (const std::string& item : items) {
    const std::size_t arrow = item.find('>');
    tree.add(arrow == std::string::npos
                 ? Entry::generated(item, "")
                 : Entry::symlink(item.substr(0, arrow), item.substr(arrow + 1)));
  }
  return python::find_layout(tree);
}

}  // namespace

TEST(PythonLayout, FollowsTheExecutablesNameAfterAnUpgrade) {
  EXPECT_THAT(layout_of({"bin/python3>python3.12", "bin/python3.12", "lib/python3.11/os.py",
                         "lib/python3.12/os.py"}),
              FieldsAre("bin/python3", python::Version{3, 12}, "lib/python3.12"));
}

TEST(PythonLayout, PassesOverCondasAliasWhereAZipHasMadeItACopy) {
  EXPECT_THAT(layout_of({"bin/python", "lib/python3.1/os.py", "lib/python3.11/os.py"}),
              FieldsAre("bin/python", python::Version{3, 11}, "lib/python3.11"));
}

TEST(PythonLayout, ReadsTheVersionFromALinkThatLeaves) {
  EXPECT_THAT(layout_of({"bin/python>/opt/bin/python3.9"}),
              FieldsAre("bin/python", python::Version{3, 9}, "lib/python3.9"));
}

TEST(PythonLayout, HasNoVersionWithoutAnInterpreter) {
  EXPECT_THAT(layout_of({"bin/python3-config", "lib/python3.11/os.py"}),
              FieldsAre("", std::nullopt, "lib/python3.11"));
}

}  // namespace envpack::test
