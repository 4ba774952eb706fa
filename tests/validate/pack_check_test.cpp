#include "support/fake_env.hpp"
#include "support/test_archive.hpp"

namespace envpack::test {
namespace {

std::optional<Severity> severity_in(const PackResult& result, Code code) {
  const auto found = std::ranges::find(result.findings, code, &Finding::code);
  return found == result.findings.end() ? std::nullopt : std::optional(found->severity);
}

/// A choice is a note, and is published, until a cluster is named.
void expect_deliberate(const FakeEnv& env, PackOptions options, Code code) {
  const PackResult chosen = env.pack(options);
  EXPECT_EQ(severity_in(chosen, code), Severity::note);
  EXPECT_TRUE(fs::remove(chosen.output));
  options.cluster.kind = ClusterKind::yarn;
  EXPECT_EQ(severity_in(env.pack(options), code), describe(code).severity);
  EXPECT_EQ(fs::exists(chosen.output), describe(code).severity != Severity::error);
}

}  // namespace

TEST(PackCheck, PublishesNothingThatHasErrorsAndKeepsTheOldArchive) {
  const FakeEnv env;
  write_file(env.beside("out.tar.gz"), "old");
  const PackResult result = env.pack({.cluster = {.driver_python = "3.10"}});
  EXPECT_EQ(severity_in(result, Code::python_mismatch), Severity::error);
  EXPECT_EQ(read_file(result.output), "old");
  EXPECT_THAT(list_directory(env.prefix().parent_path()), ElementsAre("env", "out.tar.gz"));
}

TEST(PackCheck, PublishesOnceTheErrorIsWaived) {
  FakeEnv env;
  env.remove("lib/python3.11/encodings");
  EXPECT_FALSE(fs::exists(env.pack().output));
  EXPECT_TRUE(fs::exists(env.pack({.cluster = {.ignore = {Code::missing_stdlib}}}).output));
}

TEST(PackCheck, AllowsAnEnvironmentWithoutPython) {
  FakeEnv env;
  env.remove("bin").remove("lib").file("share/data");
  expect_deliberate(env, {}, Code::no_interpreter);
}

TEST(PackCheck, AllowsAFormatForAnotherConsumer) {
  const Scratch scratch;
  ValidateOptions options{.archive = scratch / "env.tar.zst", .adapt = true};
  write_file(options.archive, TestArchive::python().bytes_for("env.tar.zst"));
  EXPECT_THAT(validate(options).findings,
              ElementsAre(FieldsAre(Code::format_not_unpacked, _, _, Severity::note, _, _, _)));
  options.cluster.kind = ClusterKind::yarn;
  EXPECT_THAT(validate(options).findings,
              ElementsAre(FieldsAre(Code::format_not_unpacked, _, _, Severity::error, _, _, _)));
}

TEST(PackCheck, AllowsAFixedDestination) {
  expect_deliberate(FakeEnv(), {.dest_prefix = "/opt/env"}, Code::fixed_destination);
}

TEST(PackCheck, AllowsAThinVenv) {
  FakeEnv base;
  base.remove("conda-meta");
  const fs::path venv = base.beside("venv");
  write_file(venv / "pyvenv.cfg", "home = " + base.prefix().string() + "/bin\nversion = 3.11.2\n");
  write_file(venv / "lib/python3.11/site-packages/a.py", "");
  make_link(venv / "bin/python", base.prefix().string() + "/bin/python3.11");
  expect_deliberate(base, {.prefix = venv, .python_prefix = "/usr"}, Code::interpreter_outside);
}

TEST(PackCheck, RefusesAnOldPythonOnlyForANamedSpark) {
  FakeEnv env;
  env.remove("bin").remove("lib").file("bin/python3.7", FakeElf().bytes(), 0755);
  env.link("bin/python", "python3.7").file("lib/python3.7/os.py");
  env.file("lib/python3.7/encodings/__init__.py");
  EXPECT_EQ(severity_in(env.pack(), Code::python_unsupported), Severity::warning);
  EXPECT_EQ(severity_in(env.pack({.cluster = {.spark = "3.5"}}), Code::python_unsupported),
            Severity::error);
}

}  // namespace envpack::test
