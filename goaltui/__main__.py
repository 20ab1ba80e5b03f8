from goaltui.cli import main

main(prog_name="goaltui")
