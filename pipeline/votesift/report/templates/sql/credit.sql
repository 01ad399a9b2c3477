-- Proposed by votesift, and not applied. credit.csv has the sums.
--
{% if undo %}
-- Undoes the {{ verb }}_credit.sql beside it.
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
CREATE TEMPORARY TABLE votesift_proposed LIKE votesift_credit;
CREATE TEMPORARY TABLE votesift_change LIKE votesift_credit;
{% for page in pages %}
INSERT INTO votesift_proposed VALUES
{{ page }};
{% endfor %}

START TRANSACTION;

{% if undo %}
INSERT INTO votesift_change
SELECT workunitid, hostid, settled.userid, settled.teamid, -settled.amount
FROM votesift_credit AS settled JOIN votesift_proposed USING (workunitid, hostid);
DELETE votesift_credit FROM votesift_credit JOIN votesift_change USING (workunitid, hostid);
{% else %}
INSERT INTO votesift_change
SELECT proposed.* FROM votesift_proposed AS proposed
LEFT JOIN votesift_credit AS settled USING (workunitid, hostid) WHERE settled.hostid IS NULL;
INSERT INTO votesift_credit SELECT * FROM votesift_change;
{% endif %}
{% for level in ("host", "user", "team") %}

UPDATE {{ level }} JOIN (
    SELECT {{ level }}id AS id, SUM(amount) AS amount FROM votesift_change GROUP BY {{ level }}id
) AS sums USING (id)
SET total_credit = total_credit + sums.amount;
{% endfor %}

COMMIT;
DROP TEMPORARY TABLE votesift_proposed, votesift_change;
