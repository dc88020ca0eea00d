"""Article extraction and ETEL++ XML."""
