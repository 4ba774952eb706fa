#pragma once

#include <string>
#include <vector>

namespace envpack {

/// An archive, as a job is to use it.
struct Shipment {
  std::string location;  ///< A path, or a URI such as hdfs:///envs/env.tar.gz.
  std::string alias = "environment";
  std::string interpreter = "bin/python";  ///< Its path inside the archive. Empty if there is none.
  std::string driver_python;               ///< On this machine, for a driver that runs here.
};

/// The options for spark-submit in client mode.
std::vector<std::string> spark_options(const Shipment& shipment);

}  // namespace envpack
