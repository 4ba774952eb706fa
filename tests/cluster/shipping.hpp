#pragma once

#include "support/cli.hpp"
#include "support/fake_env.hpp"

namespace envpack::test {

using Words = std::vector<std::string>;

/// A sound archive, on a machine with no Spark and no Spark settings.
class Shipping : public Test {
 protected:
  /// What a shell makes of a printed line.
  static Words words_of(const std::string& line) {
    std::istringstream printed(shell("printf '%s\\n' " + line));
    Words words;
    for (std::string word; std::getline(printed, word);) words.push_back(word);
    return words;
  }

  static Words words_of(const Ran& ran) {
    EXPECT_EQ(ran.status, 0) << ran.err;
    return words_of(ran.out);
  }

  std::string copy_named(const std::string& name) const {
    write_file(env.beside(name), read_file(archive));
    return env.beside(name).string();
  }

  /// The driver's Python, once a command has unpacked the archive.
  std::string cached_python() const {
    for (const auto& entry : fs::directory_iterator(env.beside("my cache/envpack/unpacked"))) {
      if (is_folder(entry.path())) return (entry.path() / "environment/bin/python").string();
    }
    return {};
  }

  FakeEnv env;
  const std::string archive = env.file(FakeEnv::kSite + std::string("pyflink/a"))
                                  .file(FakeEnv::kSite + std::string("dask_yarn/a"))
                                  .pack()
                                  .output.string();
  const std::string shipped = archive + "#environment";

 private:
  ScopedVariable cache_{"XDG_CACHE_HOME", env.beside("my cache").string()};
  ScopedVariable own_cache_{"ENVPACK_CACHE_DIR", std::nullopt};
  ScopedVariable conf_{"SPARK_CONF_DIR", env.beside("conf").string()};
  ScopedVariable home_{"SPARK_HOME", std::nullopt};
  ScopedVariable master_{"MASTER", std::nullopt};
  ScopedVariable mode_{"DEPLOY_MODE", std::nullopt};
};

constexpr const char* kWorkersUseArchive = "spark.pyspark.python=./environment/bin/python";
constexpr const char* kDriverUsesArchive = "spark.pyspark.driver.python=./environment/bin/python";

}  // namespace envpack::test
