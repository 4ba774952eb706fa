# Added by envpack. A copy of the interpreter looks for its libraries in the venv's lib.
def _link_libraries(builder, context, copy=EnvBuilder.setup_python):  # type: ignore  # noqa: F821
    import glob
    import os

    copy(builder, context)
    if os.path.islink(context.env_exe):
        return
    root = os.path.dirname(os.path.realpath(__file__)).rsplit("/", 3)[0]
    for library in glob.glob(glob.escape(root) + "/lib/*.so*"):
        link = os.path.join(context.env_dir, "lib", os.path.basename(library))
        if os.path.islink(link):
            os.unlink(link)
        if not os.path.exists(link):
            os.symlink(library, link)


EnvBuilder.setup_python = _link_libraries  # type: ignore  # noqa: F821
