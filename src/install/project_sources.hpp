#pragma once

#include "install/description.hpp"

namespace envpack::install {

/// Building a package leaves files in its folder, and so does pixi. When this ends, it removes
/// those of the known kinds that were not there when it began.
class ProjectGuard {
 public:
  explicit ProjectGuard(const Description& description);
  ProjectGuard(const ProjectGuard&) = delete;
  ProjectGuard& operator=(const ProjectGuard&) = delete;
  ~ProjectGuard();

 private:
  std::set<fs::path> by_products() const;

  std::set<fs::path> projects_;
  fs::path pixi_;       ///< Its folder in the project, if it is the installer.
  fs::path pixi_link_;  ///< Where the user's own environments are, if they are detached.
  std::set<fs::path> before_;
};

}  // namespace envpack::install
