#include "base/quote.hpp"
#include "envpack/submit.hpp"

namespace envpack {

std::vector<std::string> spark_options(const Shipment& shipment) {
  // Spark splits the value at commas, then reads each part as a URI.
  std::vector<std::string> options = {
      "--archives", percent_encode(shipment.location) + "#" + percent_encode(shipment.alias)};
  if (shipment.interpreter.empty()) return options;
  options.insert(options.end(),
                 {"--conf", "spark.pyspark.python=./" + shipment.alias + "/" + shipment.interpreter,
                  "--conf", "spark.pyspark.driver.python=" + shipment.driver_python});
  return options;
}

}  // namespace envpack
