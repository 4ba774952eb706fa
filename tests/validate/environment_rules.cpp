// The rules about what is in the environment.
#include "base/text.hpp"
#include "python/bytecode.hpp"
#include "validate/rule_table.hpp"

namespace envpack::test {

using enum Code;
using enum Severity;

std::vector<Rule> library_rules() {
  const TestArchive env = TestArchive::python();
  const std::string module = "lib/python3.11/site-packages/a.cpython-311.so";
  const TestArchive with_library = env.elf("lib/libpython.so", {});
  const FakeElf new_c{.needed = {"libc.so.6"}, .versions = {{"libc.so.6", "GLIBC_2.28"}}};
  const FakeElf new_cxx{.needed = {"libstdc++.so.6"},
                        .search_path = "$ORIGIN/../..",
                        .versions = {{"libstdc++.so.6", "GLIBCXX_3.4.30"}}};
  const auto with_cxx = [&](const std::string& name) {
    return env.elf(module, new_cxx).elf("lib/" + name, {}).link("lib/libstdc++.so.6", name);
  };
  const auto searching = [&](const char* path) {
    return with_library.elf("bin/python", {.needed = {"libpython.so"}, .search_path = path});
  };
  return {
      {{missing_library, "bin/python", "needs libpython.so", error},
       {searching("/build/lib")},
       {searching("$ORIGIN/../lib")}},
      {{missing_library, module, "needs libpq.so.5"},
       {env.elf(module, {.needed = {"libpq.so.5"}})},
       {env.elf(module, {.needed = {"libz.so.1"}})}},
      {{glibc_too_old, "bin/python", "needs 2.28"},
       {env.elf("bin/python", new_c), {.glibc = "2.9"}},
       {env.elf("bin/python", new_c), {.glibc = "2.28"}}},
      {{glibc_too_old, module, "needs 2.28", warning},
       {env.elf(module, new_c), {.glibc = "2.27"}},
       {env.elf(module, new_c)}},
      {{glibcxx_too_old, module, "needs 3.4.30"},
       {env.elf(module, new_cxx), {.glibc = "2.34"}},
       {env.elf(module, new_cxx), {.glibc = "2.35"}}},
      {{glibcxx_too_old, module, "lib/libstdc++.so.6 has 3.4.29"},
       {with_cxx("libstdc++.so.6.0.29")},
       {with_cxx("libstdc++.so.6.0.30"), {.glibc = "2.17"}}},
      {{wrong_platform, "bin/python", "made for x86_64, not aarch64"},
       {env, {.architecture = "arm64"}},
       {env, {.architecture = "amd64"}}},
      {{wrong_platform, module, "made for linux-aarch64", warning},
       {env.elf(module, {.machine = EM_AARCH64})},
       {env.elf("share/helper", {.machine = EM_AARCH64})}},
  };
}

std::vector<Rule> version_rules() {
  const TestArchive env = TestArchive::python();
  const auto with_package = [&](const std::string& name) {
    return env.file("lib/python3.11/site-packages/" + name + ".dist-info/METADATA");
  };
  return {
      {{python_mismatch, "", "the archive has 3.11 and the driver 3.1"},
       {env, {.driver_python = "3.1"}},
       {env, {.driver_python = "3.11.9"}}},
      {{python_unsupported, "", "Python 3.7 on Spark 3.5, 4.0, 4.1"},
       {TestArchive::python("3.7")},
       {TestArchive::python("3.7"), {.spark = "3.4"}}},
      {{python_unsupported, "", "Python 3.9 on Spark 4.1"},
       {TestArchive::python("3.9")},
       {TestArchive::python("3.10")}},
      {{python_untested, "", "Python 3.12 on Spark 3.5"},
       {TestArchive::python("3.12"), {.spark = "3.5"}},
       {TestArchive::python("3.12"), {.spark = "4.0"}}},
      {{package_too_old, "", "pandas 2.1.4: Spark 4.1 needs 2.2"},
       {with_package("pandas-2.1.4")},
       {with_package("pandas-2.2.0")}},
      {{package_too_old, "", "pyarrow 9.0.0: Spark 4.0 needs 11"},
       {with_package("pyarrow-9.0.0")},
       {with_package("pyarrow-9.0.0"), {.spark = "3.5"}}},
  };
}

std::vector<Rule> content_rules() {
  const TestArchive env = TestArchive::python();
  const std::string pth = "lib/python3.11/site-packages/a.pth";
  const std::string config = "lib/python3.11/_sysconfigdata_.py";
  const std::string pyc = "lib/python3.11/__pycache__/a.cpython-311.pyc";
  const auto script = [&](const char* text) { return env.file("bin/tool", text, 0755); };
  const auto compiled = [&](std::uint32_t time, const char* source) {
    const std::string header =
        "\xA7\r\r\n" + to_little_endian(0, 4) + to_little_endian(time, 4) + to_little_endian(1, 4);
    return env
        .file(pyc, time != 0 ? header : python::BytecodeHeader::parse(header)->restamped("x", 0))
        .file("lib/python3.11/a.py", source);
  };
  const TestArchive timed = compiled(TestEntry::kTime, "x");
  const ClusterOptions spark4{ClusterKind::k8s, "4.0"};
  return {
      {{link_loop, "a"}, {env.link("a", "a")}, {env.link("a", ".")}},
      {{link_outside, "lib/a", "-> ../../a"},
       {env.link("lib/a", "../../a")},
       {env.link("lib/a", "../bin")}},
      {{crlf_shebang, "bin/tool"}, {script("#!/bin/sh\r\n")}, {script("#!/bin/sh\n\r\n")}},
      {{outside_shebang, "bin/tool", "/home/me/env/bin/python"},
       {script("#!/home/me/env/bin/python\n")},
       {env.file("share/tool", "#!/home/me/env/bin/python\n")}},
      {{outside_shebang, "bin/tool", "finds the node's"},
       {script("#!/usr/bin/env python\n")},
       {script("#!/usr/bin/env bash\n")}},
      {{outside_pth, pth, "/home/me/src"},
       {env.file(pth, "/home/me/src\n")},
       {env.file(pth, "# /home/me/src\nimport a\n")}},
      {{outside_pth, pth, "../../../../src"},
       {env.file(pth, "../../../../src\n")},
       {env.file(pth, "../../../src\n")}},
      {{outside_pth, pth, "/home/me/src"},
       {env.file(pth, "import sys; sys.path.insert(0, '/home/me/src')\n")},
       {env.file(pth, "import sys; sys.path.insert(0, sys.prefix + '/src')\n")}},
      {{apple_double, "lib/python3.11/site-packages/._a.pth"},
       {env.file("lib/python3.11/site-packages/._a.pth", "\xB0")},
       {env.file("lib/python3.11/site-packages/._a.py", "\xB0")}},
      {{credentials, "etc/pip.conf"},
       {env.file("etc/pip.conf", "index-url = https://example.org/simple?token=a\n")},
       {env.file("etc/pip.conf", "index-url = https://example.org/simple?page=2\n")}},
      {{credentials, "pip.conf"},
       {env.file("pip.conf", "index-url = https://me:secret@example.org/simple\n")},
       {env.file("pip.conf", "index-url = https://example.org:8080/simple\n")}},
      {{conda_placeholder, "lib/libcrypto.so.3", "breaks CA certificates"},
       {env.file("lib/libcrypto.so.3", "/build/_h_env_placehold_placehold_plac/ssl")},
       {env.file("lib/libcrypto.so.3", "a_placeholder")}},
      {{leftover_prefix, config, "names /home/me/env; breaks time zones"},
       {env.file(config, "build_time_vars = {'prefix': '/home/me/env'}\n")},
       {env.file(config, "build_time_vars = {'prefix': '/usr'}\n")}},
      {{stale_bytecode, pyc}, {compiled(TestEntry::kTime + 1, "x")}, {timed}},
      {{stale_bytecode, pyc}, {compiled(0, "y")}, {compiled(0, "x")}},
      {{stale_bytecode, pyc}, {timed, spark4, "env.zip"}, {compiled(0, "x"), spark4, "env.zip"}},
  };
}

std::vector<Rule> package_rules() {
  const TestArchive env = TestArchive::python();
  const std::string site = "lib/python3.11/site-packages/";
  const TestArchive by_pip =
      env.file(site + "a-1.dist-info/METADATA", "Requires-Dist: b>=2\nRequires-Dist: pyspark\n");
  const TestArchive by_conda =
      env.file("conda-meta/a-1-0.json", R"({"depends": ["b >=2", "__glibc"]})");
  const ClusterOptions flink{ClusterKind::flink};
  const std::string script = "etc/conda/activate.d/a.sh";
  const TestArchive exporting = env.file(script, "export API_KEY=a\n");
  return {
      {{package_needed, "", "a needs b"}, {by_pip}, {by_pip.file(site + "B-2.dist-info/METADATA")}},
      {{package_needed, "", "a needs b>=2, and 1 is installed", note},
       {by_pip.file(site + "b-1.dist-info/METADATA")},
       {by_pip.file(site + "b-2.egg-info")}},
      {{package_needed, "", "a needs b"},
       {by_conda},
       {by_conda.file("conda-meta/b-2-0.json", "{}")}},
      {{missing_module, "pyflink", "apache-flink"},
       {env, flink},
       {env.file(site + "pyflink/__init__.py"), flink}},
      {{activation_secret, "conda-meta/state", "DB"},
       {env.file("conda-meta/state", R"({"env_vars": {"DB": "mysql://me:pw@db"}})")},
       {env.file("conda-meta/state", R"({"env_vars": {"DB": "mysql://me@db"}})")}},
      {{activation_secret, script, "API_KEY"},
       {exporting},
       {exporting.file("conda-meta/a-1-0.json", R"({"files": [")" + script + "\"]}")}},
  };
}

}  // namespace envpack::test
