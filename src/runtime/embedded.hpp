#pragma once

#include <string_view>

// The scripts of this directory, each under its file name. embed.cmake defines them.
namespace envpack::runtime {

// Shipped inside archives.
extern const std::string_view activate_fish;
extern const std::string_view activate_sh;
extern const std::string_view conda_unpack_py;
extern const std::string_view hook_py;
extern const std::string_view parcel_env_sh;
extern const std::string_view venv_hook_py;

// Run by envpack itself.
extern const std::string_view trial_py;
extern const std::string_view capture_activation_sh;
extern const std::string_view compile_server_py;

}  // namespace envpack::runtime
