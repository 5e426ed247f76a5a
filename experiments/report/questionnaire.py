"""The report of a planned survey, and the forms that stand beside it."""

from math import ceil, isfinite, isnan

from ...scenarios.forms import Forms
from ..results.result import Result
from .page import Page
from .summary import Step, Summary
from .wording import MISSING


def files(result: Result) -> dict[str, bytes]:
    facts, framing = result.manifest["facts"], result.manifest["study"]["framing"]
    tables = result.scenarios, result.assignments
    return Forms(facts["wording"], framing, *tables, facts["source"]).files()


def summary(result: Result) -> Summary:
    plan, facts, study = result.plan, result.manifest["facts"], result.manifest["study"]
    people, each, count = plan.loc[0, ["people", "scenarios_each", "scenarios"]]
    reached, wanted = plan["precision"].max(), study["precision"]
    answer = [
        f"Ask {people:,} people about {each} scenarios each, which takes a person about "
        f"{ceil(plan['minutes'][0])} minutes.",
        f"Together they rate {count:,} scenarios. You should then know a model's sanctions, "
        f"relative to theirs, to within {reached:.0%}. Allow for some being excluded.",
    ]
    if reached > wanted * 1.001:
        answer.append(
            f"To get within {wanted:.0%}, you need not more people but about "
            f"{facts['enough_scenarios']:,} scenarios."
        )
    answer.append(
        "Once corrected toward ratings, a model predicts single scenarios as well as the table's "
        "number of participants would. You still need people to measure its bias."
    )

    def count_of(value: float) -> str:
        return MISSING if isnan(value) else f"{value:,.0f}" if isfinite(value) else "any number"

    table = plan[["model"]].assign(
        **{
            "known to within": plan["precision"].map("{:.0%}".format),
            "worth, in raters a scenario": plan["raters_worth"].map(count_of),
            "worth, in participants": plan["people_worth"].map(count_of),
        }
    )
    return Summary(
        "A survey of your own people",
        answer,
        table,
        "What the survey will tell of each model (95% interval), and what its answers are worth.",
        [
            Step("Edit the consent text in wording.toml, translate it, and repeat with --wording."),
            Step("Import qualtrics.txt or xlsform.xlsx, as the report explains."),
            Step("Then give a study the keys ratings=EXPORT.csv and mapping=mapping.toml."),
        ],
        f"We planned for {people:,} participants to rate {each} of {count:,} scenarios each, with "
        "scenarios and the violator's gender assigned at random and in balance. The sample size "
        "came from the variances between scenarios and raters in earlier ratings, allowing for "
        "the correlation among one participant's answers.",
    )


def build(result: Result) -> Page:
    from matplotlib.ticker import PercentFormatter

    from .style import BLUE, VERMILION, new_figure

    page, plan, options = Page(result, summary(result)), result.plan, result.options
    figure = new_figure(2.8)
    axes = figure.subplots()
    axes.plot(options["people"], options["precision"], color=BLUE)
    axes.plot(plan["people"][0], plan["precision"].max(), "o", color=VERMILION)
    axes.set(xlabel="Participants", ylabel="Ratio known to within", xlim=(0, None), ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    caption = "Larger surveys also rate more scenarios, while there are any. The dot is this plan."
    page.figure("precision", figure, caption)
    page.section("Setting it up in Qualtrics")
    page.bullets(
        [
            "Create a survey from the file qualtrics.txt. Such a file can hold no logic, so three "
            "steps remain.",
            "On the consent question, add skip logic that ends the survey for those who decline.",
            "In the survey flow, put the blocks Stories A and Stories B under one randomizer that "
            "presents one of them, evenly.",
            "In each of the two blocks, use advanced question randomization to present a random "
            f"subset of {plan['scenarios_each'][0]} questions, evenly.",
            "Export the responses as CSV, with numeric values.",
        ]
    )
    page.section("Setting it up in KoboToolbox or ODK")
    page.bullets(
        [
            "Upload xlsform.xlsx, and deploy it.",
            "Give participants the form numbers 1, 2, 3 and so on, which keeps the scenarios in "
            "balance. Whoever enters none gets a form at random.",
            "Export the responses as CSV. In KoboToolbox, choose XML values and headers.",
        ]
    )
    return page
