"""Building the site, from one moment of a ledger."""

import os
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from blake3 import blake3

from mzledger.core.reader import Reader
from mzledger.errors import RefusedError
from mzledger.exchange.public_files import copy_for_hosting
from mzledger.progress import Progress, no_progress
from mzledger.site.boards import Boards
from mzledger.site.data import DataFiles
from mzledger.site.episodes import write_episodes
from mzledger.site.folder import Draft, drafted
from mzledger.site.outline import chapters_of, family_pages
from mzledger.site.pages import Pages
from mzledger.site.provenance import provenance_of
from mzledger.store.catalogue import MARKER_PATH
from mzledger.store.durable import storage_errors
from mzledger.store.layout import Layout


@dataclass(frozen=True)
class Built:
    first_page: Path
    events: int
    episodes: int


def build_site(
    ledger: Reader,
    folder: str | os.PathLike[str],
    *,
    title: str = "Results",
    at: int | str | None = None,
    with_ledger: bool = False,
    progress: Progress = no_progress,
) -> Built:
    """Write the site into `folder`, and with it a copy of the ledger if asked. Other files there are kept."""
    target = Path(folder).resolve()
    if with_ledger and at is not None:
        raise RefusedError("a published ledger is whole, so it cannot go with a site as of an earlier event.")
    views = ledger.views(at)
    with storage_errors(f"write the site to {folder}"):
        _check_target(target, ledger.layout, with_ledger)
        with drafted(target) as draft:
            draft.check("index.html")
            progress("writing the site", 0, 1)
            views.hold("episodes", "pooled", "runs", "suites")
            provenance = provenance_of(ledger.layout, views, title, at, published=with_ledger)
            version = _write_assets(draft, provenance.checkpoint.root)
            data = DataFiles(draft)
            boards = Boards(views, draft, data, progress)
            episodes = write_episodes(views, boards.all, data, progress)
            outline, chapters = chapters_of(views, boards), []
            shared = {"title": title, "provenance": provenance, "version": version, "episodes": episodes}
            pages = Pages(draft, data, ranks_lead=outline[0].name == "leaderboard", **shared)
            for done, chapter in enumerate(outline, 1):
                chapters.append(pages.render(chapter, chapter.section(views)))
                progress("writing the site", done, len(outline))
            apart = [pages.render(chapter, chapter.section(views)) for chapter in family_pages(views, boards)]
            pages.write([chapter for chapter in chapters if chapter.pages[0]], apart)
            draft.check(*draft.digests)
            if with_ledger:
                copy_for_hosting(ledger.layout, target, progress=progress)
            draft.put_in_place()
    return Built(Path(folder) / "index.html", views.size, episodes)


def _check_target(target: Path, layout: Layout, with_ledger: bool) -> None:
    if target.is_file():
        raise RefusedError(f"{target} is a file. The site is several files: name a folder.")
    if any(map(target.is_relative_to, (layout.events, layout.snapshots))):
        raise RefusedError(f"{target} is among the ledger's own files. Choose another folder.")
    if with_ledger and target == layout.root:
        raise RefusedError(f"{target} is the ledger itself. Choose another folder for the site and its copy.")
    if with_ledger and not (target / MARKER_PATH).exists():
        for path in (target / "events", target / "snapshots"):
            if path.is_symlink() or (path.exists() and (path.is_file() or any(path.iterdir()))):
                raise RefusedError(
                    f"the ledger's copy would go in {path}, which is in use. Choose another folder."
                )


def _write_assets(draft: Draft, root: bytes) -> str:
    """Gives a version for links to carry, so that no cache mixes the files of two builds."""
    version = blake3(root)
    for asset in sorted(files("mzledger.site").joinpath("assets").iterdir(), key=lambda asset: asset.name):
        content = asset.read_bytes()
        draft.write(f"assets/{asset.name}", content)
        version.update(content)
    return version.hexdigest()[:12]
