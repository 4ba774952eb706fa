#include "install/installers.hpp"

#include "base/text.hpp"
#include "python/distribution.hpp"

namespace envpack::install {

Installed install(const Workshop& workshop) {
  const Description& description = workshop.description;
  workshop.progress.announce("Installing from " + description.request.file.string());
  if (description.kind >= Kind::requirements) return install_with_uv_or_pip(workshop);
  const bool is_pixi = description.kind == Kind::pixi_lock;
  Installed installed = (is_pixi ? install_with_pixi : install_with_conda)(workshop);
  if (!description.for_pip.empty() && (!is_pixi || !installed.native_python.empty()))
    add_pip_packages(workshop, installed);
  return installed;
}

std::string unpinned_package(const Description& description, const fs::path& prefix) {
  if (!description.pinned) return {};
  std::set<std::string> names;
  for (const std::string& file : list_directory(prefix / "conda-meta")) {
    // NAME-VERSION-BUILD.json
    if (file.ends_with(".json") && description.kind == Kind::environment_yml)
      names.insert(file.substr(0, file.rfind('-', file.rfind('-') - 1)));
  }
  for (const std::string& library : list_directory(prefix / "lib")) {
    const fs::path site = prefix / "lib" / library / "site-packages";
    for (const std::string& metadata :
         library.starts_with("python") ? list_directory(site) : Words()) {
      const auto package = python::package_of_metadata(metadata);
      if (package &&
          is_one_of(trim(read_file_if_present(site / metadata / "INSTALLER").value_or("")),
                    {"pip", "uv"}) &&
          !is_file(site / metadata / "direct_url.json"))
        names.insert(package->name);
    }
  }
  for (const std::string& name : names) {
    if (!description.pinned->contains(python::normalize_name(name))) return name;
  }
  return {};
}

}  // namespace envpack::install
