from convnmt_plugin.cli.main import main

main()
