#include "archive/manifest.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/quote.hpp"
#include "envpack/error.hpp"
#include "envpack/version.hpp"

namespace envpack {

std::string format_manifest(const Manifest& manifest) {
  auto packages = nlohmann::json::array();
  for (const Package& package : manifest.environment.packages) {
    packages.push_back({{"name", printable(package.name)},
                        {"version", printable(package.version)},
                        {"build", printable(package.build)},
                        {"manager", package.manager}});
  }
  const nlohmann::json json = {{"format", kManifestFormat},
                               {"envpack", version()},
                               {"kind", manifest.environment.kind},
                               {"platform", manifest.environment.platform},
                               {"python", manifest.environment.python},
                               {"packages", packages},
                               {"alias", percent_encode(manifest.alias)},
                               {"anchor", manifest.anchor},
                               {"destination", percent_encode(manifest.destination)}};
  return json.dump(1) + "\n";
}

Manifest parse_manifest(std::string_view text) {
  const std::string what = fmt::format("cannot read {}", kManifestPath);
  try {
    const auto json = nlohmann::json::parse(text);
    const auto format = json.at("format").get<std::int64_t>();
    if (format > kManifestFormat) {
      throw Error(what,
                  fmt::format("it has format {}, and envpack {} reads formats up to {}", format,
                              version(), kManifestFormat),
                  "upgrade envpack");
    }
    Manifest manifest{{json.at("kind"), json.at("platform"), json.at("python")},
                      percent_decode(json.at("alias").get<std::string>()),
                      json.at("anchor"),
                      percent_decode(json.at("destination").get<std::string>())};
    for (const auto& package : json.at("packages")) {
      manifest.environment.packages.push_back(
          {package.at("name"), package.at("version"), package.at("build"), package.at("manager")});
    }
    return manifest;
  } catch (const nlohmann::json::exception& failure) {
    throw Error(what, failure.what(), "fetch or pack the archive again");
  }
}

std::string anchor_path(int descriptor) {
  return fmt::format("/proc/self/fd/{}", descriptor);
}

std::string format_anchor_line(std::string_view path, const AnchorSpan& span) {
  std::string line =
      fmt::format("{} {} {} {}", percent_encode(path), span.offset, span.length, span.capacity);
  for (const AnchorSpan::Site& site : span.sites) {
    line += fmt::format(" {}:{}", site.offset, site.width);
  }
  return line + "\n";
}

std::string format_digest_line(std::string_view path, const Digest& digest) {
  return digest.hex() + " " + percent_encode(path) + "\n";
}

}  // namespace envpack
