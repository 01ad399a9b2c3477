{% from "sql/parts.sql" import restore %}
-- Proposed by votesift, and not applied.
--
-- Releases {{ hosts | counted("host") }} that the evidence or an appeal has cleared. Each that a block.sql
-- blocked gets its earlier quota back, and the others are left as they are.
-- Run it with: mariadb PROJECT_DATABASE < THIS_FILE

{{ restore(id_lines) }}
