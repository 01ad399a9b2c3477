-- Proposed by votesift, and not applied. credit.csv has the sums.
--
{% if hosts %}
-- Gives cleared hosts back whatever a revoke_credit.sql has taken from them.
{% elif not pages %}
-- Undoes every {{ verb }}_credit.sql that has been run.
{% elif verb == "grant" %}
-- Grants the credit for {{ results | counted("right result") }} that a group outvoted.
{% else %}
-- Takes back the credit for {{ results | counted("wrong result") }} of colluding hosts.
{% endif %}
-- Run it with: mariadb PROJECT_DATABASE < {{ name }}
-- Running it twice does no harm: votesift_credit lists what has been settled.
-- It changes the totals of hosts, users and teams, and leaves their averages.

CREATE TABLE IF NOT EXISTS votesift_credit (
    workunitid BIGINT NOT NULL,
    hostid BIGINT NOT NULL,
    userid BIGINT NOT NULL,
    teamid BIGINT NOT NULL,
    amount DOUBLE NOT NULL,
    PRIMARY KEY (workunitid, hostid)
) ENGINE = InnoDB;
CREATE TEMPORARY TABLE votesift_change LIKE votesift_credit;
{% for page in pages %}
INSERT INTO votesift_change VALUES
{{ page }};
{% endfor %}

START TRANSACTION;

{% if pages %}
DELETE votesift_change FROM votesift_change JOIN votesift_credit USING (workunitid, hostid);
INSERT INTO votesift_credit SELECT * FROM votesift_change;
{% else %}
INSERT INTO votesift_change
SELECT workunitid, hostid, userid, teamid, -amount FROM votesift_credit
WHERE amount {% if verb == "grant" %}>{% else %}<{% endif %} 0{% if hosts %} AND hostid IN ({{ hosts }}){% endif %};
DELETE votesift_credit FROM votesift_credit JOIN votesift_change USING (workunitid, hostid);
{% endif %}
{% for level in ("host", "user", "team") %}

UPDATE {{ level }} JOIN (
    SELECT {{ level }}id AS id, SUM(amount) AS amount FROM votesift_change GROUP BY {{ level }}id
) AS sums USING (id)
SET total_credit = total_credit + sums.amount;
{% endfor %}

COMMIT;
DROP TEMPORARY TABLE votesift_change;
