# The runner: a program of its own, because a static program cannot load a driver.
