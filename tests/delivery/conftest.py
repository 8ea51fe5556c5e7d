from installations import from_git, from_wheel, source  # noqa: F401
