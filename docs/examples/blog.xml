<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:wp="http://wordpress.org/export/1.2/" xmlns:content="http://purl.org/rss/1.0/modules/content/">
<channel>
  <title>Notes from the kiln</title>
  <link>https://blog.example</link>
  <wp:wxr_version>1.2</wp:wxr_version>
  <item>
    <title>Firing day</title>
    <wp:post_id>1</wp:post_id>
    <wp:post_type>post</wp:post_type>
    <wp:status>publish</wp:status>
    <content:encoded>The glaze came out well, so we will recieve visitors on Monday.</content:encoded>
  </item>
  <item>
    <title>Mug</title>
    <wp:post_id>2</wp:post_id>
    <wp:post_type>attachment</wp:post_type>
    <wp:status>inherit</wp:status>
    <wp:attachment_url>https://blog.example/wp-content/uploads/mug.png</wp:attachment_url>
  </item>
</channel>
</rss>
