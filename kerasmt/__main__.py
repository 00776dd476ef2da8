from kerasmt.cli import main

main()
