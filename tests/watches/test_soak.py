"""Run 1,000 checks of a noisy site with outages and redesigns against an oracle."""

import random
from collections import Counter
from copy import replace

from pws_desktop.core.progress import Progress
from pws_desktop.models.alerts import AlertKind
from pws_desktop.models.watches import Watch, WatchSource, WatchSourceKind

PRODUCTS = [
    f"{kind} {thing}"
    for kind in ("Amber", "Birch", "Copper", "Dapple", "Ebony", "Flint", "Granite", "Hazel")
    for thing in ("kettle", "lantern", "stool", "basket", "mirror", "ladle", "trivet")
]
LOGIN_HTML = (
    "<title>Log in</title><h1>Log in</h1><form method=post><input name=user>"
    "<input type=password name=word><button>Log in</button></form>"
)
ERROR_HTML = "<title>Error</title><h1>Something went wrong</h1><p>Try again in 5 minutes.</p>"
OUTAGES = {
    "blank": lambda request: request.send_reply(""),
    "error with 200": lambda request: request.send_reply(ERROR_HTML),
    "error with 500": lambda request: request.send_reply(ERROR_HTML, status=500),
    "sent to log in": lambda request: request.send_reply(
        status=302, headers={"Location": "/login"}
    ),
    "login in place": lambda request: request.send_reply(LOGIN_HTML),
    "dropped": lambda request: setattr(request, "close_connection", True),
}
LAYOUTS = (
    "<main><h1>Harbour Stores</h1>{advert}<dl><dt>Fare</dt><dd id=fare>£{fare}.00</dd>"
    "<dt>Notice</dt><dd id=notice>{notice}</dd></dl>"
    "<h2>In stock</h2><ul id=goods>{rows}</ul></main>",
    "<nav><a href=/>Home</a></nav><div class=page><h1>Harbour Stores</h1><section><h2>In stock</h2>"
    "<ul class=stock>{rows}</ul></section>{advert}<table><tr><th>Notice<td>{notice}"
    "<tr><th>Fare<td class=cost>£{fare}.00</table></div>",
    "<header><h1>Harbour Stores</h1></header>{advert}<article><div><dl class=facts><dt>Notice</dt>"
    "<dd>{notice}</dd><dt>Fare</dt><dd><b>£{fare}.00</b></dd></dl></div><h2>In stock</h2>"
    "<ol class=wares>{rows}</ol></article>",
)


class ShopSimulator:
    def __init__(self, site, seed):
        self.site, self.rng = site, random.Random(seed)
        self.fare, self.notice, self.products = 50, "Sailing", frozenset(PRODUCTS[::9])
        self.layout_index, self.outage, self.outage_steps_left, self.noise_seed = 0, None, 0, 0
        site.put("/login", LOGIN_HTML)

    def advance_state(self):
        rng = self.rng
        if rng.random() < 0.3:
            self.fare = rng.randint(35, 65)
        if rng.random() < 0.15:
            self.notice = rng.choice(["Sailing", "Delayed by fog", "Cancelled"])
        if rng.random() < 0.25:
            self.products |= {rng.choice(PRODUCTS)}
        if rng.random() < 0.25 and len(self.products) > 5:
            self.products -= {rng.choice(sorted(self.products))}
        self.noise_seed += rng.random() < 0.5
        if rng.random() < 0.08:
            self.layout_index = rng.randrange(len(LAYOUTS))
        if not self.outage_steps_left and rng.random() < 0.15:
            self.outage_steps_left = rng.choice([1, 1, 2, 3, 5])
        self.outage = rng.choice(list(OUTAGES)) if self.outage_steps_left else None
        self.outage_steps_left -= bool(self.outage)
        return self.site.add_route("/", OUTAGES[self.outage]) if self.outage else self.serve_page()

    def serve_page(self):
        """Serve the page. Its noise is fixed by `noise_seed`, except for the footer's time."""
        rng = random.Random(self.noise_seed)
        rows = [
            f"<li><a href='/item/{PRODUCTS.index(name)}?ref={rng.random()}'>{name}</a> "
            f"<small>{rng.randint(2, 59)} minutes ago</small></li>"
            for name in rng.sample(sorted(self.products), len(self.products))
        ]
        offer = f"<a href=/offer/{rng.random()}>Win {rng.randint(2, 999)} prizes</a>"
        if rng.random() < 0.6:
            ad_html = rng.choice(
                ["<li class=sponsored>{}</li>", "<li>{} <small>Sponsored</small></li>"]
            )
            rows.insert(rng.randint(1, len(rows)), ad_html.format(offer))
        updated_time, generated_time = (
            f"{generator.randint(10, 23)}:{generator.randint(10, 59)}:{generator.randint(10, 59)}"
            for generator in (rng, self.rng)
        )
        body = LAYOUTS[self.layout_index].format(
            advert=rng.choice(
                ["", f"<aside class=ad>{offer} for £{rng.randint(1, 99)}.00</aside>"]
            ),
            fare=self.fare,
            notice=f"{self.notice} (updated {updated_time})",
            rows="".join(rows),
        )
        footer = f"<footer>Made {generated_time}</footer>"
        page = f"<html lang=en><title>Harbour Stores</title>{body}{footer}"
        return self.site.put("/", page)


class AlertOracle:
    """Predicts alerts from the simulator's state, without its HTML or the rule engine."""

    def __init__(self):
        self.previous_state, self.seen_products, self.peak_fare = None, set(), 0

    def predict_alerts(self, shop):
        state = fare, notice, products = shop.fare, shop.notice, shop.products
        old_fare, old_notice, _products = self.previous_state or state
        has_fallen = 10 * fare <= 8 * self.peak_fare
        expected_by_rule = {
            "changed": state != (self.previous_state or state),
            "new-rows": bool(self.previous_state and products - self.seen_products),
            "fare < 45": fare < 45 <= old_fare,
            "fare falls 20%": has_fallen,
            "fare > 50 and notice contains fog": (fare > 50 and "fog" in notice)
            and not (old_fare > 50 and "fog" in old_notice),
        }
        self.previous_state, self.seen_products = state, self.seen_products | products
        self.peak_fare = fare if has_fallen else max(fare, self.peak_fare)
        return expected_by_rule


def run_soak(pws, space, clock, site, seed):
    """Return the totals, and every check whose result differs from the oracle's."""
    # Keep the HTTP client's retries but remove their delays, which use the real clock.
    space._http_client._limits = replace(space._http_client._limits, retry_delays=(0, 0))
    shop, oracle, totals, mismatches = ShopSimulator(site, seed), AlertOracle(), Counter(), []
    selector_args = (
        "--value",
        "fare=#fare",
        "--value",
        "notice=#notice",
        "--list",
        "goods=#goods li",
    )
    pws.run_json("site", "learn", "Shop", shop.serve_page(), *selector_args)
    watches, consecutive_failures = [], 0
    for rule in AlertOracle().predict_alerts(shop):
        watch = Watch(rule, (WatchSource(WatchSourceKind.SITE, "Shop"),))
        watches.append(
            space.watches.save(replace(watch, rule=space.watches.parse_rule_text(watch, rule)))
        )
    for iteration in range(1000 // len(watches)):
        checks = [space.watch_checker.check_watch(watch.id, Progress()) for watch in watches]
        states = checks[0].status.field_states
        expected = {} if shop.outage else oracle.predict_alerts(shop)
        is_outage = bool(shop.outage)
        consecutive_failures = consecutive_failures + 1 if is_outage else 0
        for check in checks:
            expects_alert = expected.get(check.watch.name, False)
            totals.update(
                checks=1, due=int(expects_alert), notices_due=int(consecutive_failures == 3)
            )
            totals.update(["outage"] if shop.outage else states.values())
            if (len(check.alerts), bool(check.status.error_message)) != (expects_alert, is_outage):
                actual = [alert.lines for alert in check.alerts], check.status.error_message
                mismatches.append(
                    (
                        iteration,
                        check.watch.name,
                        expects_alert,
                        shop.layout_index,
                        shop.outage,
                        actual,
                    )
                )
        clock.advance(minutes=20)
        shop.advance_state()
    totals.update(alert.kind for alert in space.inbox.list_alerts())
    return totals, mismatches


def test_thousand_checks_have_no_false_or_missed_alerts(pws, space, clock, site):
    totals, mismatches = run_soak(pws, space, clock, site, seed=0)
    assert mismatches == []
    assert totals[AlertKind.CHANGE] == totals["due"] > 100
    assert totals[AlertKind.BROKEN] == totals["notices_due"] > 0
    assert min(totals["outage"], totals["healed"]) > 100
