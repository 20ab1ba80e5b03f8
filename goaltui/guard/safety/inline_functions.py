"""The functions of Python and Node that matter in inline code.

Each is known by its last name, by its last two, or, as in `.remove`, by a name with nothing before it.
"""

from goaltui.guard.safety.touches import Access

WRITE, DELETE, WIPE, MOVE = Access.WRITE, Access.DELETE, Access.WIPE, Access.MOVE


def _each(names: str, *accesses: Access | None) -> dict[str, tuple[Access | None, ...]]:
    return dict.fromkeys(names.split(), accesses)


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


FUNCTIONS = {
    **_each("rmtree rm rmSync fs.remove removeSync rimraf rm_rf remove_tree", WIPE),
    **_each("os.remove .remove Deno.remove unlink unlinkSync rmdir rmdirSync removedirs File.delete", DELETE),
    **_each("mkdir mkdirSync makedirs chmod chmodSync chown os.truncate truncateSync", WRITE),
    **_each("writeFile writeFileSync appendFile appendFileSync createWriteStream writeTextFile", WRITE),
    **_each("to_csv to_json to_parquet to_pickle savefig File.write Bun.write", WRITE),
    **_each("save savez savetxt save_pretrained to_excel imwrite extractall make_archive", WRITE),
    **_each("shutil.copy .copy copy2 copyfile copytree", None, WRITE),
    **_each("copyFile copyFileSync cpSync fs.cp promises.cp .cp", None, WRITE),
    **_each("urlretrieve torch.save joblib.dump unpack_archive", None, WRITE),
    **_each("symlink symlinkSync os.link", None, Access.LINK),
    **_each("shutil.move os.rename os.replace fs.rename promises.rename renameSync", MOVE, WRITE),
    **_each(".move .rename", MOVE, WRITE),
}
"""What each function does to its arguments, in their order."""

PATH_METHODS = {
    **_each("write_text write_bytes touch mkdir chmod", WRITE),
    **_each("unlink rmdir", DELETE),
    **_each("symlink_to", Access.LINK),
    **_each("rename", MOVE, WRITE),
}
"""What each method does to the path itself, and then to its arguments."""

OPENERS = _names("open openSync ZipFile")
JOINERS = _names("Path PosixPath path.join path.resolve joinpath abspath realpath resolve absolute str")
LISTERS = _names("glob iglob rglob iterdir")
COMMAND_RUNNERS = _names(
    "system os.popen Popen check_call check_output getoutput subprocess.run subprocess.call .run "
    "execSync execFileSync spawnSync spawn child_process.exec cp.exec"
)
DOWNLOADERS = _names("urlopen requests.get httpx.get fetch")
HOME = _names("Path.home homedir env.HOME Dir.home")
HERE = _names("getcwd Path.cwd process.cwd __dirname")
ENVIRONMENT = _names("environ environ.get getenv env ENV")
