"""What each agent needs in the sandbox. The facts are data, in `profiles/`; the modules here apply them."""
