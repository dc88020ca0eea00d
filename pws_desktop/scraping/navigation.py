"""The navigation graph of a site description: pages as nodes, actions as edges."""

import networkx

from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.site_descriptions import SiteDescription, StepType


def build_navigation_graph(description: SiteDescription) -> networkx.MultiDiGraph[str]:
    """Return pages in visit order. Nodes have `fields`, and edges have `label`."""
    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    steps = description.steps
    pages = [*(step.url for step in steps), description.final_url or steps[-1].url]
    current_node = ""
    for index, step in enumerate(steps):
        is_before_open_step = index + 1 < len(steps) and steps[index + 1].step_type is StepType.OPEN
        url = Url.parse(pages[index if step.step_type is StepType.OPEN else index + 1])
        next_node = url.site + (step.path if is_before_open_step and step.path else url.path)
        graph.add_node(next_node, fields=[])
        if current_node:
            graph.add_edge(
                current_node,
                next_node,
                label=_("Open") if step.step_type is StepType.OPEN else str(step),
            )
        current_node = next_node
    graph.nodes[current_node]["fields"] = [
        field.name for field in description.fields if not field.detail_of
    ]
    if description.max_pages > 1:
        graph.add_edge(
            current_node,
            current_node,
            label=_("Next, up to {count} pages").format(count=description.max_pages),
        )
    for list_name in dict.fromkeys(
        field.detail_of for field in description.fields if field.detail_of
    ):
        page = _("each page of {name}").format(name=list_name)
        graph.add_node(
            page,
            fields=[
                detail_field.name
                for detail_field in description.fields
                if detail_field.detail_of == list_name
            ],
        )
        graph.add_edge(
            current_node,
            page,
            label=_("Follow up to {count} links").format(count=description.max_detail_pages),
        )
    return graph
