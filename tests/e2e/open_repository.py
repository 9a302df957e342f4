"""A repository named `r` in a project's folder, and the commands that patch it."""

import json
import shutil

SHOUT = """language "3.0" program Shout(repo: Repository) {
  goal shout(c: ChangeRequest) -> Patch { stage runtime intent "Upper-case" ensure checks.loud
    capabilities [repo.read, sandbox.exec, sandbox.write]
    implementation python BODY }
  on change_request as r { let p = resolve shout(r) propose repo.apply(p) requires human.approval } }
""".replace(
    "BODY",
    json.dumps(
        "def solve(i): return {'base_digest': i['repository_digest'], 'changes': [{'path': f['path'], "
        "'before_digest': i['file_digests'][f['path']], 'content': f['content'].upper()} "
        "for f in i['repository']['files']]}"
    ),
)

# Its request is JSON, which gives each path its new content. It needs no sandbox.
REWRITE = '''language "3.0" program Rewrite(repo: Repository) {
  goal rewrite(c: ChangeRequest) -> Patch { stage runtime intent "As told"
    capabilities [repo.read, sandbox.write]
    implementation nexa """fn solve(i) {
      let wanted = json.loads(i["c"]["description"])
      let changes = []
      for path in wanted {
        changes.append({"path": path, "before_digest": i["file_digests"].get(path), "content": wanted[path]})
      }
      return {"base_digest": i["repository_digest"], "changes": changes}
    }""" }
  on change_request as r { let p = resolve rewrite(r) propose repo.apply(p) requires human.approval } }
'''


class Repository:
    """Files are given as `{path: text}`, where None stands for no file."""

    def __init__(self, project, files):
        self.project, self.root = project, project.folder / "r"
        self.root.mkdir()
        self.reset(files)

    def reset(self, files):
        """The folder itself stays, since a proposal knows it by its inode."""
        for entry in self.root.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            if text is not None:
                (self.root / name).write_bytes(text.encode())

    def read(self, name):
        path = self.root / name
        return path.read_bytes().decode() if path.exists() else None

    def contents(self, names):
        return {name: self.read(name) for name in names}

    def originals(self):
        return sorted(path.read_bytes().decode() for path in self.root.rglob(".nexa-preserved-*/original"))

    def temporaries(self):
        return list(self.root.rglob(".nexa-write-*"))

    def words(self, source, paths, request="Do it", *more):
        includes = [f"--include={path}" for path in paths]
        return self.project.words("run", source, "--repository", "r", *includes, "--request", request, *more)

    def rewrite(self, wanted, paths=None, source=REWRITE, **options):
        return self.project.call(*self.words(source, paths or wanted, json.dumps(wanted)), **options)

    def approve(self, proposed, *more):
        """Gives the line that applies it."""
        proposal = proposed["proposal_id"]
        grant = self.project.call("open", "approve", proposal, "--actor", "tester", *more)["grant_id"]
        return ["open", "apply", proposal, "--environment", "env.json", "--grant", grant]

    def recover(self, apply):
        return self.project.call("open", "recover", apply[2])
