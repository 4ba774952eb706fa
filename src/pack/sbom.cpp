#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <set>

#include "base/quote.hpp"
#include "base/text.hpp"
#include "envpack/version.hpp"
#include "pack/result.hpp"
#include "python/distribution.hpp"

namespace envpack::packing {
namespace {

std::string package_url(const Package& package) {
  const auto part = [](std::string_view text) {
    return replace_all(replace_all(percent_encode(text), "+", "%2B"), "/", "%2F");
  };
  const bool is_conda = package.manager == "conda";
  const std::string name = is_conda ? package.name : python::normalize_name(package.name);
  return fmt::format("pkg:{}/{}{}{}", is_conda ? "conda" : "pypi", part(name),
                     package.version.empty() ? "" : "@" + part(package.version),
                     package.build.empty() ? "" : "?build=" + part(package.build));
}

}  // namespace

std::string format_sbom(const PackResult& result) {
  using Json = nlohmann::ordered_json;
  Json components = Json::array();
  std::set<std::string> listed;
  for (const Package& package : result.environment.packages) {
    const std::string url = package_url(package);
    if (!listed.insert(url).second) continue;
    components.push_back({{"type", "library"},
                          {"bom-ref", url},
                          {"name", printable(package.name)},
                          {"version", printable(package.version)},
                          {"purl", url}});
  }
  Json archive = {{"type", "file"}, {"name", printable(result.output.filename().string())}};
  if (!result.sha256.empty())
    archive["hashes"] = Json::array({{{"alg", "SHA-256"}, {"content", result.sha256}}});
  const Json tool = {{"type", "application"}, {"name", "envpack"}, {"version", version()}};
  const Json document = {
      {"bomFormat", "CycloneDX"},
      {"specVersion", "1.5"},
      {"version", 1},
      {"metadata", {{"tools", {{"components", Json::array({tool})}}}, {"component", archive}}},
      {"components", components}};
  return document.dump(2) + "\n";
}

}  // namespace envpack::packing
