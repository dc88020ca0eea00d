{% set edition = view_model.edition %}
{% macro stories(story_list) %}
{% for story in story_list %}
<STORY>
<!--slot xml {{ story.article_id }}-->
{% for name, url in story.other_sources %}
<ALSO URL="{{ view_model.sanitize_url(url) }}">{{ name }}</ALSO>
{% endfor %}
</STORY>
{% endfor %}
{% endmacro %}
<?xml version="1.0" encoding="utf-8"?>
<EDITION ID="{{ view_model.unique_id }}" NUMBER="{{ edition.number }}" DATE="{{ edition.built_at.isoformat() }}" READER="{{ edition.user_name }}" PLACE="{{ edition.location_name }}">
{% if view_model.empty_text %}
<NOTE>{{ view_model.empty_text }}</NOTE>
{% endif %}
{% for alert in edition.alerts %}
<ALERT TITLE="{{ alert.title }}" DATE="{{ alert.created_at.isoformat() }}" URL="{{ view_model.sanitize_url(alert.url) }}">{% for line in alert.lines %}<LINE>{{ line }}</LINE>{% endfor %}</ALERT>
{% endfor %}
{% for panel in view_model.panels %}
<PANEL TITLE="{{ panel.title }}" SOURCE="{{ panel.source }}" URL="{{ view_model.sanitize_url(panel.link) }}">
{% for name, value in panel.facts %}
<FACT NAME="{{ name }}">{{ value }}</FACT>
{% endfor %}
{% for table in panel.tables %}
<TABLE>{% for row in table %}<ROW>{% for cell in row %}<CELL>{{ cell }}</CELL>{% endfor %}</ROW>{% endfor %}</TABLE>
{% endfor %}
</PANEL>
{% endfor %}
<FRONT>
{{ stories(view_model.leads) }}</FRONT>
{% for section in view_model.sections recursive %}
<SECTION TITLE="{{ section.title }}">
{{ stories(section.stories) }}{{ loop(section.sections) }}</SECTION>
{% endfor %}
{% for note in edition.notes %}
<NOTE>{{ note }}</NOTE>
{% endfor %}
</EDITION>
