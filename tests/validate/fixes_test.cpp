// Follows each fix that envpack prints, and validates the result. For a fix of validate's that is
// not a command, the rule's near miss is the archive after it.
#include <regex>

#include "base/text.hpp"
#include "support/cli.hpp"
#include "support/fake_env.hpp"
#include "validate/rule_table.hpp"

namespace envpack::test {
namespace {

using enum Code;
using Arguments = std::vector<std::string>;

std::vector<Finding> problems_in(const fs::path& archive, const ClusterOptions& cluster = {}) {
  std::vector<Finding> findings =
      validate({.archive = archive, .alias = "py", .cluster = cluster}).findings;
  std::erase_if(findings,
                [](const Finding& finding) { return finding.severity == Severity::note; });
  return findings;
}

/// Each "--option VALUE" in a fix.
std::vector<Arguments> options_in(const std::string& fix) {
  std::vector<Arguments> options;
  const std::regex option("(--(?:ex|in)clude(?:-variable|-package)?|--ignore) '?([^ ',]+)");
  for (std::sregex_iterator at(fix.begin(), fix.end(), option), end; at != end; ++at)
    options.push_back({(*at)[1], (*at)[2]});
  return options;
}

TEST(Fixes, RepairMendsEveryArchiveThatItIsAdvisedFor) {
  for (const Rule& rule : all_rules()) {
    const Finding found =
        validate_bytes(bytes_of(rule.broken), rule.broken.name, rule.broken.cluster).findings.at(0);
    // These are followed in tests/e2e, since they need a real Python, or conda-pack.
    if (found.code == stale_bytecode || found.code == conda_placeholder) continue;
    std::vector<Arguments> ways =
        found.code == activation_secret ? options_in(found.fix) : std::vector<Arguments>();
    if (contains(found.fix, "envpack pack -p ARCHIVE -o fixed.tar.gz")) ways.emplace_back();
    for (Arguments way : ways) {
      SCOPED_TRACE(PrintToString(found));
      const Scratch scratch;
      const fs::path broken = scratch / rule.broken.name.substr(0, rule.broken.name.find('#'));
      const TestArchive& archive = rule.broken.archive;
      write_file(broken, found.code == suffix_mismatch
                             ? TestArchive::python().as_conda().zip()
                             : archive.as_conda().bytes_for(rule.broken.name));
      way.insert(way.begin(),
                 {"pack", "-p", broken.string(), "-o", (scratch / "fixed.tar.gz").string()});
      const Ran ran = run_cli(way);
      ASSERT_EQ(ran.status, 0) << ran.err;
      EXPECT_THAT(problems_in(scratch / "fixed.tar.gz", rule.broken.cluster), IsEmpty());
    }
  }
}

TEST(Fixes, APathIsAdvisedOnlyIfItWouldWork) {
  constexpr std::string_view kLead = "the path that would work is ";
  for (const Rule& rule : all_rules()) {
    if (rule.broken.cluster.python.empty() && rule.finding.code != interpreter_name) continue;
    const Finding found =
        validate_bytes(bytes_of(rule.broken), rule.broken.name, rule.broken.cluster).findings.at(0);
    if (!found.detail.starts_with(kLead)) continue;
    EXPECT_THAT(validate_bytes(bytes_of(rule.broken), rule.broken.name,
                               {.python = found.detail.substr(kLead.size())})
                    .findings,
                IsEmpty());
  }
  const TestArchive linked =
      TestArchive::python().elf("bin/python3.11", {}).link("bin/python", "python3.11").under("env");
  const auto findings = validate_bytes(linked.zip(), "env.zip#py", {ClusterKind::yarn}).findings;
  ASSERT_THAT(codes_of(findings), ElementsAre(wrong_nesting, zip_symlink));
  EXPECT_EQ(findings[0].detail, "its Python is env/bin/python");
  EXPECT_EQ(findings[0].fix, "envpack pack -p ARCHIVE -o fixed.tar.gz");
}

struct PackFix {
  Code code;
  std::function<void(FakeEnv&)> make;
  /// Each is one way to follow the fix, beside the options that it spells out.
  std::vector<std::function<void(FakeEnv&, Arguments&)>> ways;
  Arguments arguments;
};

std::function<void(FakeEnv&, Arguments&)> with(Arguments more) {
  return [more = std::move(more)](FakeEnv&, Arguments& arguments) { arguments = more; };
}

std::function<void(FakeEnv&, Arguments&)> writing(std::string path, std::string text) {
  return [path = std::move(path), text = std::move(text)](FakeEnv& env, Arguments&) {
    env.remove(path).file(path, text);
  };
}

void link_to_data(FakeEnv& env) {
  write_file(env.beside("data"), "");
  env.link("share/data", env.beside("data").string());
}

std::vector<PackFix> pack_fixes() {
  const std::string script = "etc/conda/activate.d/a.sh";
  return {
      {activation_not_captured,
       [=](FakeEnv& env) { env.file(script, "exit 3"); },
       {writing(script, "export A=1")}},
      {activation_secret, [=](FakeEnv& env) { env.file(script, "export A_TOKEN=a"); }},
      {activation_secret,
       [=](FakeEnv& env) { env.file(script, ". $CONDA_PREFIX/.env").file(".env", "A=a"); }},
      {files_missing,
       [](FakeEnv& env) { env.package("a", {"share/a"}); },
       {writing("share/a", ""), with({"--ignore-missing-files"})}},
      {link_not_copied,
       link_to_data,
       {with({"--format=zip", "--target=yarn", "--exclude=share/data"})},
       {"--format=zip"}},
      {link_outside, link_to_data, {writing("share/data", ""), with({"--exclude=share/data"})}},
      {not_relocated,
       [](FakeEnv& env) { env.file("a.db", std::string("\0 $PREFIX/share", 15)); },
       {writing("a.db", "share"), with({"--exclude=a.db"})}},
      {package_needed,
       [](FakeEnv& env) { env.package("a", {}, R"("depends": ["b"],)").package("b", {}); },
       {with({}), with({"--exclude-package=a,b"})},
       {"--exclude-package=b"}},
      {package_shadowed,
       [](FakeEnv& env) { env.package("pyspark", {}); },
       {with({"--exclude-package=pyspark"})}},
      {pattern_unmatched,
       [](FakeEnv& env) { env.file("lib/b.a"); },
       {with({"--exclude=*.a"})},
       {"--exclude=b.a"}},
      {settings_left_out,
       [](FakeEnv& env) { env.file("etc/pip.conf"); },
       {with({"--include=etc/pip.conf"})}},
  };
}

TEST(Fixes, OfPackingLeadToAnArchiveThatValidates) {
  for (const PackFix& fix : pack_fixes()) {
    const std::string heading = fmt::format("[{}]", describe(fix.code).name);
    const auto pack_with = [](const FakeEnv& env, Arguments arguments) {
      const bool is_zip = std::ranges::count(arguments, "--format=zip") > 0;
      const fs::path output = env.beside(is_zip ? "out.zip" : "out.tar.gz");
      arguments.insert(arguments.begin(),
                       {"pack", "-f", "-p", env.prefix().string(), "-o", output.string()});
      return std::pair(run_cli(arguments), output);
    };
    FakeEnv first;
    fix.make(first);
    const std::string printed = pack_with(first, fix.arguments).first.err;
    ASSERT_THAT(printed, HasSubstr(heading));
    std::string advice;
    const std::size_t start = printed.find("fix:", printed.find(heading));
    const std::string lines_of_fix = printed.substr(start, printed.find("\n\n", start) - start);
    for (const std::string_view word : words(lines_of_fix)) advice.append(word).append(" ");
    auto ways = fix.ways;
    for (const Arguments& option : options_in(advice)) {
      if (!is_one_of(option[1], {"it", "it;", "the", "if"})) ways.push_back(with(option));
    }
    ASSERT_THAT(ways, Not(IsEmpty())) << advice;
    for (const auto& way : ways) {
      FakeEnv env;
      fix.make(env);
      Arguments arguments = fix.arguments;
      way(env, arguments);
      SCOPED_TRACE(heading + PrintToString(arguments));
      const auto [ran, output] = pack_with(env, arguments);
      ASSERT_EQ(ran.status, 0) << ran.err;
      EXPECT_THAT(ran.err, Not(HasSubstr(heading)));
      EXPECT_THAT(problems_in(output, {.kind = ClusterKind::yarn,
                                       .ignore = std::ranges::count(arguments, "--ignore") > 0
                                                     ? std::vector{fix.code}
                                                     : std::vector<Code>()}),
                  IsEmpty());
    }
  }
}

}  // namespace
}  // namespace envpack::test
