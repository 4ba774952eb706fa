#include "archive/manifest.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/quote.hpp"
#include "base/text.hpp"
#include "envpack/error.hpp"
#include "envpack/version.hpp"

namespace envpack {

bool is_variable_name(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_word_character);
}

std::string format_manifest(const Manifest& manifest) {
  auto packages = nlohmann::json::array();
  for (const Package& package : manifest.environment.packages) {
    packages.push_back({{"name", printable(package.name)},
                        {"version", printable(package.version)},
                        {"build", printable(package.build)},
                        {"manager", package.manager}});
  }
  auto variables = nlohmann::json::object();
  for (const auto& [name, value] : manifest.activation.variables)
    variables[name] = percent_encode(value);
  auto path = nlohmann::json::array();
  for (const std::string& directory : manifest.activation.path)
    path.push_back(percent_encode(directory));
  const nlohmann::json json = {{"format", kManifestFormat},
                               {"envpack", version()},
                               {"kind", manifest.environment.kind},
                               {"platform", manifest.environment.platform},
                               {"python", manifest.environment.python},
                               {"packages", packages},
                               {"alias", percent_encode(manifest.alias)},
                               {"anchor", manifest.anchor},
                               {"variables", variables},
                               {"path", path},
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
    for (const auto& variable : json.at("variables").items()) {
      if (!is_variable_name(variable.key())) throw Error(what, "a variable's name is not valid");
      manifest.activation.variables[variable.key()] =
          percent_decode(variable.value().get<std::string>());
    }
    for (const auto& directory : json.at("path"))
      manifest.activation.path.push_back(percent_decode(directory.get<std::string>()));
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

std::map<std::string, std::vector<AnchorSpan>> parse_anchors(std::string_view text) {
  const auto damaged = [] {
    return Error(fmt::format("cannot read {}", kAnchorsPath), "a line is not valid");
  };
  const auto number = [&](std::string_view field) {
    const std::int64_t value = parse_integer(field).value_or(-1);
    if (value < 0) throw damaged();
    return static_cast<std::uint64_t>(value);
  };
  std::map<std::string, std::vector<AnchorSpan>> files;
  for (const std::string_view line : lines(text)) {
    const auto fields = words(line);
    if (fields.size() < 5) throw damaged();
    AnchorSpan span{number(fields[1]), number(fields[2]), number(fields[3])};
    for (const std::string_view site : std::span(fields).subspan(4)) {
      const auto parts = split(site, ':');
      if (parts.size() != 2) throw damaged();
      span.sites.push_back({number(parts[0]), number(parts[1])});
    }
    files[percent_decode(fields[0])].push_back(std::move(span));
  }
  return files;
}

std::vector<std::string> paths_that_differ(
    std::string_view list, const std::function<const Digest*(const std::string&)>& actual) {
  std::vector<std::string> paths;
  while (!list.empty() && paths.size() < 1000) {
    const std::string_view line = list.substr(0, list.find('\n'));
    list.remove_prefix(std::min(line.size() + 1, list.size()));
    std::string path = percent_decode(line.substr(line.find(' ') + 1));
    const Digest* digest = actual(path);
    if (digest == nullptr || !line.starts_with(digest->hex())) paths.push_back(std::move(path));
  }
  return paths;
}

std::string format_digest_line(std::string_view path, const Digest& digest) {
  return digest.hex() + " " + percent_encode(path) + "\n";
}

}  // namespace envpack
