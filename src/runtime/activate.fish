# Activates this environment in fish:  source bin/activate.fish
# Undo it with:  deactivate

functions -q _envpack_export; and deactivate

set -g _envpack_root (builtin realpath -- (status filename) | string replace -r '/[^/]*/[^/]*$' '')
set -g _envpack_url (string replace -a % %25 -- $_envpack_root | string replace -a ' ' %20)
set -g _envpack_names

function _envpack_export -a name value
    set -a _envpack_names $name
    set -q $name; and set -g _envpack_old_$name $$name
    set -gx $name $value
end

# The mark tells the Python of another packed environment that the user did not set this.
function _envpack_set -a name value
    _envpack_export $name $value
    _envpack_export _ENVPACK_SET_$name $value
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
    functions -e deactivate _envpack_export _envpack_set
end

: "variables"
