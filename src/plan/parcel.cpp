// A Cloudera parcel is a tar.gz with one top directory, a fixed destination and some metadata.
#include <nlohmann/json.hpp>

#include "base/quote.hpp"
#include "plan/passes.hpp"
#include "runtime/embedded.hpp"

namespace envpack::plan {

std::string add_parcel_files(Plan& plan, const ParcelOptions& parcel) {
  using Json = nlohmann::json;
  Json packages = Json::array();
  for (const Package& package : plan.packages) {
    packages.push_back({{"name", printable(package.name)},
                        {"version", printable(package.version + (package.build.empty() ? "" : "-") +
                                              package.build)}});
  }
  const Json description = {{"schema_version", 1},
                            {"name", parcel.name},
                            {"version", parcel.version},
                            {"extraVersionInfo",
                             {{"baseVersion", parcel.version},
                              {"fullVersion", parcel.version + "-" + parcel.distro},
                              {"patchCount", "0"}}},
                            {"setActiveSymlink", true},
                            {"provides", {"spark-plugin"}},
                            {"scripts", {{"defines", "conda_env.sh"}}},
                            {"components", Json::array({{{"name", parcel.name},
                                                         {"version", parcel.version},
                                                         {"pkg_version", parcel.version}}})},
                            {"packages", packages},
                            {"users", Json::object()},
                            {"groups", Json::array()}};
  plan.tree.add({Entry::generated("meta/parcel.json", description.dump(2) + "\n"),
                 Entry::generated("meta/conda_env.sh", std::string(runtime::parcel_env_sh), true)});
  return parcel.name + "-" + parcel.version;
}

}  // namespace envpack::plan
