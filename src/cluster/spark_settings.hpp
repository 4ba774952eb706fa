#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/file.hpp"

// What spark-submit takes from its installation, before it reads its arguments.
namespace envpack::cluster {

using Properties = std::vector<std::pair<std::string, std::string>>;

/// As java.util.Properties reads them, with the values trimmed as Spark does. Throws for an escape
/// that Java refuses.
Properties parse_properties(std::string_view text);

/// Empty if there is no such file. Throws, naming it, if it is not valid.
Properties read_properties(const fs::path& file);
/// Those that Spark hands to Hadoop, without their "spark.hadoop.".
Properties hadoop_settings_in(const Properties& settings);

struct SparkInstallation {
  fs::path home;                       ///< Empty if there is no telling.
  bool is_stock = true;                ///< Its spark-submit is not a wrapper script.
  fs::path defaults_file;              ///< Likewise.
  Properties variables;                ///< The settings that $MASTER and its like give.
  std::vector<std::string> arguments;  ///< Those that a wrapper script adds.
  /// False if spark-submit may get its master or its deploy mode from somewhere else.
  bool is_known = true;
  bool is_before_spark_3 = false;
};

/// Reads a stock installation. A wrapper script is run, with --version, and says what it starts.
SparkInstallation examine_spark();

}  // namespace envpack::cluster
