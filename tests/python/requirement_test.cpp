#include "python/dependencies.hpp"
#include "support/scratch.hpp"

namespace envpack::test {
namespace {

bool accepts(const std::string& specifiers, const char* version) {
  return python::Requirement::parse("a " + specifiers)->accepts(version);
}

TEST(Requirement, OrdersVersionsAsPep440Does) {
  const std::vector<const char*> order = {"1.0.dev1", "1.0a1",          "1.0b2.post1", "1.0rc1",
                                          "1.0",      "1.0.post1.dev0", "1.0.post1",   "1.0.1",
                                          "1.10",     "1!0.1"};
  for (std::size_t at = 1; at < order.size(); ++at) {
    EXPECT_TRUE(accepts(fmt::format(">={}", order[at - 1]), order[at])) << order[at];
    EXPECT_FALSE(accepts(fmt::format("<={}", order[at - 1]), order[at])) << order[at];
  }
}

TEST(Requirement, KnowsEachOperator) {
  for (const char* specifiers :
       {"", "==1.4.0", "== 1.*", "~=1.2", "(>1, <2)", "!=1.5.*", "@ https://h/a;b"})
    EXPECT_TRUE(accepts(specifiers, "1.4+cpu")) << specifiers;
  for (const char* specifiers : {"==1.4.1", "==2.*", "~=1.2.0", ">1,<1.4", "!=1.4"})
    EXPECT_FALSE(accepts(specifiers, "1.4+cpu")) << specifiers;
}

std::vector<std::string> unmet_by(const char* file, std::string_view text) {
  python::Dependencies dependencies;
  dependencies.add("my_app-1.dist-info", python::requirements_in(file, text));
  dependencies.add("Net.Tool-2.0.dist-info", "socks; extra == 'so-cks'\ntest; extra == 'test'\n");
  dependencies.add("by_conda-1.dist-info", "unchecked\n");
  std::vector<std::string> texts;
  for (const python::Unmet& unmet :
       dependencies.unmet({"venv",
                           "linux-aarch64",
                           "3.10",
                           {{"my_app", "", "", "pip"}, {"Net.Tool", "", "", "pip"}}}))
    texts.push_back(unmet.text());
  return texts;
}

TEST(Dependencies, FollowMarkersAndExtras) {
  EXPECT_THAT(
      unmet_by("METADATA",
               "Name: my_app\r\nRequires-Dist: net-tool[So_Cks]>=2\r\nRequires-Dist: by-conda\r\n"
               "Requires-Dist: old; python_version < '3.9'\r\nrequires-dist: win ; "
               "sys_platform=='win32'\r\n"
               "Requires-Dist: arm; (os_name == 'nt' or 'aarch' in platform_machine) and "
               "python_version>='3.9'\r\n"
               "Requires-Dist: odd; platform_release > '5'\r\n\r\nRequires-Dist: prose\r\n"),
      ElementsAre("my-app needs arm", "net-tool needs socks"));
}

TEST(Dependencies, AreReadFromAnEgg) {
  EXPECT_THAT(
      unmet_by("requires.txt", "a\n\n[:python_version>'3']\nb\n[:os_name=='nt']\nc\n[docs]\nd\n"),
      ElementsAre("my-app needs a", "my-app needs b"));
}

}  // namespace
}  // namespace envpack::test
