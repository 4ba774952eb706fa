#include "cluster/archive_uri.hpp"

#include "archive/manifest.hpp"
#include "base/entry_path.hpp"
#include "base/file.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"

namespace envpack::cluster {
namespace {

// Spark splits the value at commas, then reads each part as a URI.
std::string uri_of(const std::string& location) {
  if (scheme_of(location).empty()) return percent_encode(location);
  if (location.starts_with("file://") && !location.starts_with("file:///")) {
    throw UsageError("cannot use " + location, "after two slashes comes a host's name",
                     "write file:/PATH or file:///PATH");
  }
  std::string uri;
  for (const char& c : location) {
    const bool is_escape =
        c == '%' &&
        percent_decode(location.substr(static_cast<std::size_t>(&c - location.data()), 3)).size() ==
            1 &&
        &c != &location.back();
    uri += is_escape || contains(":@=", c) ? std::string(1, c) : percent_encode({&c, 1});
  }
  return uri;
}

}  // namespace

ArchiveArgument::ArchiveArgument(const std::string& argument)
    : path(real_path(argument) ? argument : expand_home(argument).string()) {
  const std::size_t mark = path.rfind('#');
  if (mark != npos && !real_path(path)) {
    alias = percent_decode(path.substr(mark + 1));
    path.resize(mark);
  }
  if (real_path(path)) return;
  // It may have been copied from a spark-submit command.
  const std::string decoded = percent_decode(path.substr(path.starts_with("file:/") ? 5 : 0));
  if (real_path(decoded)) path = decoded;
}

std::string_view scheme_of(std::string_view location) {
  const std::string_view scheme = location.substr(0, location.find(":/"));
  const bool valid =
      scheme.size() < location.size() && !scheme.empty() && std::ranges::all_of(scheme, [](char c) {
        return is_letter(c) || is_digit(c) || contains("+-.", c);
      });
  return valid ? scheme : "";
}

bool is_remote(const Shipment& shipment) {
  return !is_one_of(scheme_of(shipment.location), {"", "file"});
}

std::vector<std::string> archive_arguments(const Shipment& shipment) {
  const std::string alias = shipment.alias.empty() ? "" : "#" + percent_encode(shipment.alias);
  std::vector<std::string> items = {uri_of(shipment.location) + alias};
  if (!shipment.project_location.empty())
    items.push_back(uri_of(shipment.project_location) + alias +
                    std::string(archive::kProjectSuffix));
  return items;
}

std::string file_name_of_argument(std::string_view argument) {
  return percent_decode(name_of(argument.substr(0, argument.find('#'))));
}

std::string directory_of_argument(std::string_view argument) {
  const std::size_t mark = argument.find('#');
  return mark == npos ? file_name_of_argument(argument) : percent_decode(argument.substr(mark + 1));
}

}  // namespace envpack::cluster
