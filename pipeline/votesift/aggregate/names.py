"""The names of BOINC's apps and platforms, for the numbers that its results give."""

from dataclasses import dataclass, field

import polars as pl

from votesift.tables.records import AppRecords, AppVersionRecords, PlatformRecords

_ANONYMOUS = "anonymous"  # BOINC's word for the platform of a volunteer's own build


@dataclass(frozen=True)
class Names:
    """A project's app, app_version and platform tables. Their rows may repeat."""

    apps: pl.LazyFrame = field(default_factory=lambda: AppRecords.create_empty().lazy())
    app_versions: pl.LazyFrame = field(
        default_factory=lambda: AppVersionRecords.create_empty().lazy()
    )
    platforms: pl.LazyFrame = field(default_factory=lambda: PlatformRecords.create_empty().lazy())

    def describe(self, builds: pl.DataFrame) -> pl.DataFrame:
        """Name each `app` and `platform`, and add `app_id` and `plan_class`."""
        apps = _one_each(self.apps, "app", "name")
        platforms = _one_each(self.platforms, "platform_id", "name").rename({"name": "platform"})
        versions = _one_each(
            self.app_versions, "app_version_id", "app_version", "platform_id", "plan_class"
        ).join(platforms, "platform_id", "left")
        own_build = pl.when(pl.col("app_version_id") < 0).then(pl.lit(_ANONYMOUS))
        return (
            builds.lazy()
            .join(apps, "app", "left", maintain_order="left")
            .join(versions, "app_version_id", "left", suffix="_listed", maintain_order="left")
            .select(
                "app_version_id",
                "plan_class",
                app=pl.coalesce("name", "app"),
                app_id="app",
                app_version=pl.coalesce("app_version", "app_version_listed"),
                platform=pl.coalesce("platform", "platform_listed", own_build),
            )
            .collect()
        )


def _one_each(table: pl.LazyFrame, key: str, *columns: str) -> pl.LazyFrame:
    """These tables have no dates, so of differing rows the same one is always taken."""
    return table.group_by(key).agg(pl.col(columns).max())
