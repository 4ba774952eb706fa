# Activates this environment in fish:  source bin/activate.fish
# Undo it with:  deactivate

functions -q _envpack_export; and deactivate

set -g _envpack_root (builtin realpath -- (status filename) | string replace -r '/[^/]*/[^/]*$' '')
set -g _envpack_url (string replace -a % %25 -- $_envpack_root | string replace -a ' ' %20)
set -g _envpack_names

function _envpack_export -a name value
    if not contains -- $name $_envpack_names
        set -a _envpack_names $name
        set -q $name; and set -g _envpack_old_$name $$name
    end
    set -gx $name $value
end

# These three follow the same rules as activation.c in libenvpack.so.

# Sets _envpack_old to the value that came from outside, or else erases it.
function _envpack_read -a name
    set -l mark _ENVPACK_SET_$name
    set -q $mark; and test "$$name" = "$$mark"; and set name _ENVPACK_OLD_$name
    set -e -g _envpack_old
    set -q $name; and set -g _envpack_old "$$name"
end

function _envpack_put -a name value
    _envpack_read $name
    set -q _envpack_old; and contains -- $name (string split , -- "$ENVPACK_KEEP"); and return
    _envpack_export $name $value
    test $name = PATH; and return
    _envpack_export _ENVPACK_SET_$name $value
    set -q _envpack_old; and _envpack_export _ENVPACK_OLD_$name $_envpack_old
end

function _envpack_set -a name value value_if_set
    if set -q _envpack_old; and test -n "$_envpack_old" -o -z "$value_if_set"
        set value $value_if_set
    end
    _envpack_put $name $value
end

function _envpack_run_scripts
    set -l bash (command -s bash; or echo /bin/bash)
    $bash $_envpack_root/.envpack/run_scripts.sh 3>&1 >/dev/null | source
end

function deactivate
    for name in $_envpack_names
        set -l old _envpack_old_$name
        if set -q $old
            set -gx $name $$old
            set -e $old
        else
            set -e -g $name
        end
    end
    functions -e deactivate _envpack_{export,read,put,set,run_scripts}
end

if test "$_ENVPACK_ACTIVE" != "$_envpack_root"
    _envpack_export _ENVPACK_ACTIVE $_envpack_root
    : "variables"
end
true
