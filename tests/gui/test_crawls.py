"""Crawling from the GUI."""

from pws_desktop.gui.crawls.crawl_dialog import CrawlDialog
from pws_desktop.gui.shell.jobs_panel import JobCard


def test_domain_crawl_shows_chart_and_link_path(demo_web, space, save_page, app, save_screenshot):
    domain = space.domains.add("Solar", ("solar", "panels", "battery"))
    app.wait_until(lambda: domain.id in app.window.session.domains)
    app.workspace.sidebar.select_domain(domain.id)
    app.trigger_action("explore")
    dialog = app.wait_for_dialog(CrawlDialog)
    app.click_widget(dialog.ok_button)
    app.wait_until(lambda: "no pages to start from" in dialog.error_label.text())
    save_page(str(demo_web.get_url("energy", "/features/a-first-solar-roof")), domain.id)
    dialog.limit.setValue(30)
    dialog.interval.setCurrentIndex(2)
    save_screenshot(dialog, "explore")
    app.submit_dialog(dialog)
    panel = app.workspace.dock.panels["show_exploring"]
    app.wait_until(
        lambda: (
            space.crawler.list_crawls()[0].report.stop_reason and not panel.findChildren(JobCard)
        )
    )
    app.wait_until(lambda: len(app.get_titles()) > 3 and panel.records.count() > 3)
    assert "on topic" in panel.harvest_rate.text()
    assert len(panel.chart.rates) > 5
    panel.records.setCurrentRow(0)
    app.wait_until(lambda: "Started at Is your roof ready" in panel.link_path.text())
    save_screenshot(app.window, "exploring")
    app.click_widget(panel.unschedule_button)
    app.wait_until(lambda: space.crawler.list_crawls()[0].next_run_at is None)


def test_crawl_from_current_page_saves_whole_site(demo_web, app):
    app.navigate_to(demo_web.get_url("birds"))
    app.trigger_action("explore_page")
    app.submit_dialog(app.wait_for_dialog(CrawlDialog))
    app.wait_for_jobs()
    demo_web.stop()
    app.wait_until(lambda: len(app.get_titles()) == 7)
