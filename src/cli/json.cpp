#include "cli/json.hpp"

#include "base/quote.hpp"

namespace envpack::cli {

Json json_text(std::string_view bytes) {
  std::string text;
  // JSON has escapes of its own for ASCII's control characters.
  for (std::size_t start = 0, at = 0; at <= bytes.size(); ++at) {
    if (at < bytes.size() && static_cast<unsigned char>(bytes[at]) >= 0x20) continue;
    text.append(printable(bytes.substr(start, at - start))).append(bytes.substr(at, 1));
    start = at + 1;
  }
  return text;
}

Json json_of(std::span<const Finding> findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    const CodeInfo& info = describe(finding.code);
    list.push_back({{"code", info.name},
                    {"severity", to_string(finding.severity)},
                    {"path", json_text(finding.path)},
                    {"detail", json_text(finding.detail)},
                    {"cause", info.cause},
                    {"symptom", json_text(finding.symptom)},
                    {"fix", json_text(finding.fix)},
                    {"clusters", json_text(finding.clusters)}});
  }
  return list;
}

Json json_of(const Environment& environment) {
  Json packages = Json::array();
  for (const Package& package : environment.packages) {
    packages.push_back({{"name", json_text(package.name)},
                        {"version", json_text(package.version)},
                        {"build", json_text(package.build)},
                        {"manager", json_text(package.manager)}});
  }
  return {{"kind", json_text(environment.kind)},
          {"platform", json_text(environment.platform)},
          {"python", json_text(environment.python)},
          {"packages", packages},
          {"variables", json_texts(environment.variables)}};
}

Json json_texts(std::span<const std::string> texts) {
  Json list = Json::array();
  for (const std::string& text : texts) list.push_back(json_text(text));
  return list;
}

Json json_of(const Requirements& requirements) {
  return {{"platform", json_text(requirements.platform)},
          {"python", json_text(requirements.python)},
          {"glibc", json_text(requirements.glibc)},
          {"glibc_file", json_text(requirements.glibc_file)},
          {"glibcxx", json_text(requirements.glibcxx)},
          {"glibcxx_file", json_text(requirements.glibcxx_file)},
          {"libraries", json_texts(requirements.libraries)},
          {"destination", json_text(requirements.destination)}};
}

std::string render_json(const Json& fields) {
  Json report = {{"version", kJsonVersion}};
  report.update(fields);
  return report.dump(2) + "\n";
}

}  // namespace envpack::cli
