"""Application, MainWindow, Workspace: imports the features, and no feature imports it."""
