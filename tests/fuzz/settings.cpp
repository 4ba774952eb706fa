// The parsers of what people write: requirements, scripts, URLs and Spark's properties.
#include "base/text.hpp"
#include "cluster/spark_settings.hpp"
#include "fuzz/targets.hpp"
#include "python/dependencies.hpp"
#include "python/path_file.hpp"
#include "python/venv.hpp"
#include "relocate/assignments.hpp"
#include "secrets/secrets.hpp"

namespace envpack::fuzz {

void settings(std::string_view input) {
  refuses([&] { cluster::parse_properties(input); });

  python::Dependencies dependencies;
  dependencies.add("a-1.0.dist-info", python::requirements_in("METADATA", input));
  dependencies.add("b-2!1.0rc1.post2.dist-info", python::requirements_in("requires.txt", input));
  dependencies.unmet(
      {"venv", "linux-x86_64", "3.11", {{"a", "", "", "pip"}, {"b", "", "", "pip"}}});
  python::paths_added_by(input);
  python::module_imported_by(input);

  require(secrets::without_credentials(input).size() <= input.size(), "a URL only loses parts");
  secrets::looks_secret(input.substr(0, 8), input);
  require(input.starts_with(secrets::private_part_of(input)), "a private part starts its path");

  std::vector<Finding> findings;
  python::edits_to_activate(input, findings);
  for (const char* path : {"etc/envpack/a.sh", "etc/envpack/a.fish", "conda-meta/state"}) {
    require(relocate::without_assignments(path, input, [](const auto&) { return false; }) == input,
            "a file is unchanged unless a variable is taken out");
    relocate::without_assignments(path, input, [](const auto&) { return true; });
  }
}

}  // namespace envpack::fuzz
