"""What rounds add to a student's page of advice and to their slip: the options ranked, and the family's link."""

from collections.abc import Callable, Sequence
from functools import partial

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from apps.electives.display.extras import Place
from apps.rounds.guidance.guide import Guide
from apps.rounds.guidance.ranking import show_ranking
from apps.rounds.models import Round
from apps.rounds.offer.options import NamedOption
from apps.rounds.roster import Member, Roster
from apps.rounds.wishes.family_links import link_url
from apps.rounds.wording import describe_link
from apps.students.models import Student
from apps.ui.qr_codes import qr_code

# The rest are only named, so that the slip stays one page.
OPTIONS_ON_A_SLIP = 4


def draw_sections(request: HttpRequest, students: Sequence[Student], year: int, on: Place) -> dict[int, SafeString]:
    """From each student's latest round for that year."""
    drawn: dict[int, SafeString] = {}
    ids = [student.pk for student in students]
    for round in Round.objects.filter(year=year, entries__student__in=ids).distinct().order_by("pk"):
        guide = Guide.of_all(Roster(round, ids))
        if not guide.roster.open_options:
            continue
        draw = _slip_drawer(request, guide) if on == "slip" else partial(_draw_on_page, guide)
        drawn |= {member.student_id: draw(member) for member in guide.roster.members}
    return drawn


def _draw_on_page(guide: Guide, member: Member) -> SafeString:
    context = {"round": guide.roster.round, "url": guide.roster.url_of(member), "ranking": show_ranking(guide, member)}
    return render_to_string("rounds/_advice_section.html", context)


def _slip_drawer(request: HttpRequest, guide: Guide) -> Callable[[Member], SafeString]:
    """It uses no template, and words once what all slips share, since a whole grade's are printed together."""
    round, names = guide.roster.round, {pk: escape(named.option.name) for pk, named in guide.options.items()}
    lines = {pk: _describe(named) for pk, named in guide.options.items()}
    groups = next(iter(guide.options.values())).admissions.groups
    heading, legend = escape(_("The school's combinations")), escape("; ".join(map(str, groups)))
    best, barred, at_risk, then = _("Best fit"), _("Entry rule not met"), _("At risk"), _("Then")
    scan, full = describe_link(round), ", ".join(names[option.pk] for option in guide.roster.full_options)
    # Only named, or they could take every line from the options that have seats.
    no_seats = f"{_('Full')}: {full}. " * bool(full)

    def draw_ranking(member: Member) -> str:
        ranked, items = [each for each in guide.rank(member) if not each.named.is_full], []
        for each in ranked[:OPTIONS_ON_A_SLIP]:
            flags = [best * each.is_best, barred * (not each.meets_rule)]
            flags += [f"{at_risk}: {', '.join(each.at_risk)}"] if each.at_risk else []
            flagged = escape("".join(f"{flag}. " for flag in flags if flag))
            subjects, admissions = lines[each.named.option.pk]
            items.append(f"<li><b>{names[each.named.option.pk]}</b>: {subjects} <b>{flagged}</b>{admissions}</li>")
        rest = ", ".join(names[each.named.option.pk] for each in ranked[OPTIONS_ON_A_SLIP:])
        notes = f"{then}: {rest}. " * bool(rest) + no_seats + escape(" ".join(guide.explain_ranking(member)))
        return f'<h3>{heading}</h3><ol>{"".join(items)}</ol><p>{notes}</p><p class="muted">{legend}</p>'

    def draw(member: Member) -> SafeString:
        ranking, link = SafeString(draw_ranking(member) if round.forms_classes else ""), ""
        if member.is_link_on and round.has_live_links:
            url = link_url(request, member.token)
            picture = qr_code(url, _("QR code of the private link"))
            link = format_html("<figure>{}<figcaption>{}</figcaption></figure>", picture, scan)
            ranking += format_html('<p class="muted">{}: {}</p>', round.name, url)
        return format_html('<section class="slip-round small"><div>{}</div>{}</section>', ranking, link)

    return draw


def _describe(named: NamedOption) -> tuple[str, str]:
    """Its subjects, and the codes of the groups that it opens and closes."""
    parts = [(_("Opens"), named.admissions.open_groups), (_("Closes"), named.admissions.closed_groups)]
    codes = " ".join(f"{verb}: {', '.join(group.code for group in groups)}." for verb, groups in parts if groups)
    return escape(f"{named.subjects}."), escape(codes)
