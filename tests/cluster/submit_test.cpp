#include "cluster/shipping.hpp"

namespace envpack::test {
namespace {

class Submit : public Shipping {
 protected:
  Ran print(Words arguments) const {
    arguments.insert(arguments.begin(), {"submit", "--print", archive, "--"});
    return run_cli(arguments);
  }

  std::string mode_for(const Words& arguments) const {
    const Words words = words_of(print(arguments));
    if (std::ranges::count(words, kWorkersUseArchive) == 0) return "local";
    return std::ranges::count(words, kDriverUsesArchive) > 0 ? "cluster" : "client";
  }

  std::string archives_for(Words arguments) const {
    arguments.insert(arguments.begin(), {"--master", "yarn"});
    arguments.push_back("job.py");
    const Words words = words_of(print(arguments));
    EXPECT_THAT(words, Contains(StartsWith("--archives")).Times(1));
    return words.at(2);
  }

  void set_defaults(std::string_view text) const {
    write_file(env.beside("conf/spark-defaults.conf"), text);
  }
};

TEST_F(Submit, PutsItsOptionsFirstAndKeepsEveryWord) {
  EXPECT_THAT(words_of(print({"--master", "yarn", "--deploy-mode", "cluster", "my job.py", "it's",
                              "", "$x", "--", "*"})),
              ElementsAre("spark-submit", "--archives", shipped, "--conf", kWorkersUseArchive,
                          "--conf", kDriverUsesArchive, "--master", "yarn", "--deploy-mode",
                          "cluster", "my job.py", "it's", "", "$x", "--", "*"));
}

TEST_F(Submit, KeepsAWordInBrackets) {
  const Words words = words_of(print({"--master=local", "job.py", "[a,b]", "[]"}));
  EXPECT_THAT(Words(words.end() - 3, words.end()), ElementsAre("job.py", "[a,b]", "[]"));
}

TEST_F(Submit, ReadsMasterAndModeInEverySpelling) {
  EXPECT_EQ(mode_for({"--master", "local[2]", "job.py"}), "local");
  EXPECT_EQ(mode_for({"--master", "local-cluster[1,1,1024]", "job.py"}), "client");
  EXPECT_EQ(mode_for({"--verbose", "--master=spark://m:7077", "job.py"}), "client");
  EXPECT_EQ(mode_for({"--master=k8s://https://k", "--deploy-mode=cluster", "job.py"}), "cluster");
  EXPECT_EQ(
      mode_for({"-c", "spark.master=yarn", "--conf=spark.submit.deployMode=cluster", "job.py"}),
      "cluster");
  EXPECT_EQ(mode_for({"--master", "yarn-cluster", "job.py"}), "cluster");
}

TEST_F(Submit, LeavesTheApplicationsArgumentsAlone) {
  EXPECT_EQ(mode_for({"--master=local", "job.py", "--master", "yarn"}), "local");
  EXPECT_EQ(mode_for({"--master=local", "--name", "--master=yarn", "job.py"}), "local");
  EXPECT_THAT(words_of(print({"--master", "yarn", "job.py", "--archives", "x"})),
              AllOf(Contains(shipped), Contains("--archives").Times(2)));
}

TEST_F(Submit, RanksOptionOverConfOverDefaultsOverVariable) {
  const ScopedVariable master("MASTER", "yarn");
  EXPECT_EQ(mode_for({"job.py"}), "client");
  set_defaults("spark.master local\n");
  EXPECT_EQ(mode_for({"job.py"}), "local");
  EXPECT_EQ(mode_for({"--conf", "spark.master=yarn", "job.py"}), "client");
  EXPECT_EQ(mode_for({"--master", "local", "--conf", "spark.master=yarn", "job.py"}), "local");
}

TEST_F(Submit, ReadsDefaultsAsJavaDoes) {
  set_defaults(
      "# C:\\\n  spark.master = yarn \r\n! spark.master local\n"
      "spark.submit.deployMode:cluster\nspark.archives hdfs\\:/a.zip\\#a,\\\n    b.zip");
  EXPECT_EQ(mode_for({"job.py"}), "cluster");
  EXPECT_EQ(archives_for({}), shipped + ",hdfs:/a.zip#a,b.zip");
}

TEST_F(Submit, FindsDefaultsUnderSparksHome) {
  set_defaults("spark.master yarn\n");
  const ScopedVariable conf("SPARK_CONF_DIR", std::nullopt);
  const ScopedVariable home("SPARK_HOME", env.beside("").string());
  EXPECT_EQ(mode_for({"job.py"}), "client");
}

TEST_F(Submit, LetsAPropertiesFileReplaceTheDefaults) {
  set_defaults("spark.submit.deployMode cluster\n");
  const std::string file = env.beside("mine.conf").string();
  write_file(file, "spark.master yarn\n");
  EXPECT_EQ(mode_for({"--properties-file", file, "job.py"}), "client");
  EXPECT_EQ(mode_for({"--properties-file", file, "--load-spark-defaults", "job.py"}), "cluster");
}

TEST_F(Submit, KeepsTheUsersArchives) {
  EXPECT_EQ(archives_for({"--archives", "a.zip#a,b.zip"}), shipped + ",a.zip#a,b.zip");
  EXPECT_EQ(archives_for({"--archives=a.zip"}), shipped + ",a.zip");
  EXPECT_EQ(archives_for({"--conf", "spark.archives=a.zip"}), shipped + ",a.zip");
  EXPECT_EQ(archives_for({"--conf", "spark.yarn.dist.archives=a.zip"}), shipped);
  EXPECT_EQ(archives_for({"--archives", shipped}), shipped);
  EXPECT_THAT(words_of(print({"--master=local", "--archives", "a.zip", "job.py"})),
              Contains("a.zip"));
}

TEST_F(Submit, OverridesAPythonInTheDefaults) {
  set_defaults("spark.master yarn\nspark.pyspark.python /usr/bin/python3\n");
  EXPECT_EQ(mode_for({"job.py"}), "client");
}

TEST_F(Submit, RefusesWhatContradictsTheArchive) {
  const std::pair<Words, const char*> cases[] = {
      {{"--master", "yarn", "--archives", "a.zip#environment", "job.py"}, "under one name"},
      {{"--master", "yarn", "--archives", "hdfs:/out.tar.gz#x", "job.py"}, "share a file name"},
      {{"--master=local", "--conf", "spark.pyspark.python=python3", "job.py"}, "leave it out"},
      {{"--master=yarn", "--conf", "spark.yarn.dist.archives=a.zip#environment", "job.py"},
       "under one name"},
      {{"job.py"}, "--master 'local[*]'"},
      {{"--properties-file", "missing.conf", "job.py"}, "cannot read missing.conf"},
      {{"--master", "spark://m", "--deploy-mode", "cluster", "job.py"}, "--deploy-mode client"},
      {{"--remote", "sc://m", "job.py"}, "--for connect"},
      {{"--conf", "spark.remote=sc://m", "job.py"}, "--for connect"},
  };
  for (const auto& [arguments, cause] : cases) {
    const Ran ran = print(arguments);
    EXPECT_EQ(ran.status, 2) << cause;
    EXPECT_THAT(ran.err, HasSubstr(cause));
  }
}

TEST_F(Submit, UnpacksAgainOnlyWhenTheContentChanges) {
  set_defaults("spark.master local\n");
  const std::string first = print({"job.py"}).out;
  const fs::path mark = fs::path(cached_python()).parent_path() / "__pycache__/mark";
  write_file(mark, "");
  EXPECT_EQ(print({"job.py"}).out, first);
  EXPECT_TRUE(fs::exists(mark));
  env.file("new").pack();
  EXPECT_NE(print({"job.py"}).out, first);
}

TEST_F(Submit, UnpacksAgainWhatACleanerHasThinned) {
  set_defaults("spark.master local\n");
  const std::string first = print({"job.py"}).out;
  for (const char* name : {"python3.11", "python"}) {
    const fs::path file = fs::path(cached_python()).parent_path() / name;
    ASSERT_TRUE(fs::remove(file));
    EXPECT_EQ(print({"job.py"}).out, first);
    EXPECT_TRUE(fs::exists(file));
  }
}

TEST_F(Submit, DoesNotRepeatAnArchiveThatYarnGetsAnyway) {
  EXPECT_THAT(
      words_of(print({"--master=yarn", "--conf", "spark.yarn.dist.archives=" + shipped, "job.py"})),
      Not(Contains("--archives")));
}

TEST_F(Submit, MovesYarnsArchivesForASparkThatWouldDropThem) {
  write_file(env.beside("spark/jars/spark-core_2.11-2.4.6.jar"), "");
  const ScopedVariable home("SPARK_HOME", env.beside("spark").string());
  EXPECT_EQ(archives_for({"--conf", "spark.yarn.dist.archives=a.zip"}), shipped + ",a.zip");
}

TEST_F(Submit, TrustsNoDefaultOfAWrapperThatDoesNotAnswer) {
  write_file(env.beside("bin/spark-submit"), "#!/bin/sh\nexport SPARK_HOME=/nowhere\n", 0755);
  const ScopedVariable path("PATH", env.beside("bin").string());
  EXPECT_THAT(print({"job.py"}).err, HasSubstr("cannot tell where the job will run"));
  EXPECT_THAT(print({"--master", "yarn", "job.py"}).out, HasSubstr(" --deploy-mode client "));
  set_defaults("spark.master local\n");
  EXPECT_THAT(print({"job.py"}).out, HasSubstr(" --master local "));
}

TEST_F(Submit, DoesNotGoByAMasterThatSparkEnvMayReplace) {
  const ScopedVariable master("MASTER", "local");
  write_file(env.beside("conf/spark-env.sh"), "export MASTER=yarn\n");
  EXPECT_EQ(print({"job.py"}).status, 2);
}

TEST_F(Submit, GivesConnectsWorkersTheArchive) {
  EXPECT_THAT(words_of(print({"--master=yarn", "--conf", "spark.api.mode=CONNECT", "job.py"})),
              Contains("spark.sql.execution.pyspark.python=../environment/bin/python"));
}

TEST_F(Submit, RefusesAUriThatSparkWouldNotDistribute) {
  const Ran ran = run_cli(
      {"submit", "--print", archive, "--uri", "local:///envs/", "--", "--master=yarn", "job.py"});
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, HasSubstr("local: archive"));
}

TEST_F(Submit, SaysSoIfThereIsNoSpark) {
  const ScopedVariable path("PATH", env.beside("nothing").string());
  EXPECT_THAT(run_cli({"submit", archive, "--", "job.py"}).err, HasSubstr("set SPARK_HOME"));
}

}  // namespace
}  // namespace envpack::test
