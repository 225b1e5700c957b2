"""Run once, beside plan.yaml and data/scores.csv: stores the plan as a GX checkpoint named "release"."""

import great_expectations as gx

import gx_calibration as gxc

context = gx.get_context(mode="file", project_root_dir=".")
# Without these two options pandas reads labels such as "None" and "NA" as missing.
asset = context.data_sources.add_pandas("files").add_csv_asset(
    "scores", "data/scores.csv", keep_default_na=False, na_values=[""]
)
definition = gx.ValidationDefinition(
    name="calibration",
    data=asset.add_batch_definition_whole_dataframe("latest"),
    suite=context.suites.add(gxc.Plan.load("plan.yaml").to_suite()),
)
context.checkpoints.add(
    gx.Checkpoint(
        name="release",
        validation_definitions=[context.validation_definitions.add(definition)],
        # The action also makes GX refuse to load this checkpoint where the plugin is not imported.
        actions=[gxc.CalibrationReportAction(name="audit", path="audit.pdf")],
    )
)
