from posewire.cli import main

main()
